import {
  button,
  clipboard,
  editor,
  expect,
  fragmentOf,
  open,
  replaceText,
  results,
  settled,
  tab,
  test,
} from "./support";

// People keep links. This one must open for ever, so it is never regenerated.
const VERSION_1 =
  "#v1.eJxdUEtOwzAQvYr12FpW04hNdhHHoCxMMo4s_EknTtqqyg3gDKw5BxfiCMgJhI-8Gb15fp-5wlhHA6r7K4L2hAp3kSmDkEh0TqigxPUQhBDCRD5pboUSxU7ld1uKG_H-9vH6_HII8yFAgqPLKk0MxnYj62RjwCw3ea3iROz05Uffxe731-_9_CChm2Snf6l6p5OJ7FHhaXwk3XrIZeJAKXdBocoCEk1kasMKFIUqITGQoyZ7QmKydEKF40icwxxHGpaw1ZaVztr3jlTkLqe99Bms67qGXChDrxtaxRpnKWThYqcKtf8y44l43aemR5V4pFnCE3eUbcjbtN3K6z7fgHzMhY12w8K1Heu0sFNcm-xVLteS0aNLw6baWmP-0naY5093XJgt";

test("a version 1 link opens with every field", async ({ page }) => {
  await page.goto(`./${VERSION_1}`);
  await expect(editor(page)).toContainText("forward . 10.0.0.53 # é🌍");
  await expect(page.locator(".headline")).toContainText("10.0.0.53:53");
  const commands = {
    Query: "query example.org AAAA -f Corefile --client 10.1.2.3 --tcp --platform kubeadm@1.31 --coredns 1.11.3",
    Merge: "merge Corefile --overlay a.overlay --emit configmap",
    Migrate: "migrate Corefile --to 1.12.1 --defaults",
    Diff: "diff --to 1.12.0 Corefile",
  };
  for (const [view, command] of Object.entries(commands)) {
    await tab(page, view).click();
    await expect(results(page)).toContainText(command);
  }
});

test("version 1 saved work opens", async ({ page }) => {
  const saved = '{"files":[{"name":"Corefile","text":"kept.test {\\n}","role":"configuration"}]}';
  await page.addInitScript((work) => localStorage.setItem("coreplan.workspace.v1", work), saved);
  await open(page);
  await expect(editor(page)).toContainText("kept.test");
});

test("a shared link carries the work, and does not cost its reader theirs", async ({ page }) => {
  await open(page);
  await replaceText(page, "shared.test {\n    whoami\n}");
  await button(page, "Share").click();
  await expect(page.getByRole("alert")).toContainText("Link copied");
  const link = await clipboard(page);
  await replaceText(page, "mine.test {\n    whoami\n}");
  await page.goto("about:blank");
  await page.goto(link);
  await expect(editor(page)).toContainText("shared.test");
  await button(page, "Undo").click();
  await expect(editor(page)).toContainText("mine.test");
});

test("the offer to undo ends at the next edit, which it would lose", async ({ page }) => {
  await open(page);
  await button(page, "Close").click();
  await expect(button(page, "Undo")).toBeVisible();
  await replaceText(page, "later.test {\n}");
  await expect(button(page, "Undo")).toHaveCount(0, { timeout: 3000 });
});

test("edits to a link's work, and the theme, survive a reload", async ({ page }) => {
  await page.goto(`./${VERSION_1}`);
  await replaceText(page, "edited.test {\n}");
  await button(page, "Switch between light and dark").click();
  await page.reload();
  await expect(editor(page)).toContainText("edited.test");
  await expect(page.locator("html")).toHaveCSS("color-scheme", "dark");
});

const unusable = {
  "cut short": [VERSION_1.slice(0, -30), "damaged"],
  "not base64": ["#v1.%%%", "damaged"],
  "of another form": [fragmentOf({ files: 3 }), "damaged"],
  "from a newer playground": ["#v99.abc", "newer playground"],
  "too large": [fragmentOf({ files: [], active: " ".repeat(17 << 20) }), "more than 16 MiB"],
};

for (const [kind, [fragment, message = ""]] of Object.entries(unusable)) {
  test(`a link that is ${kind} gives a message and a working page`, async ({ page }) => {
    await page.goto(`./${fragment}`);
    await settled(page);
    await expect(page.getByRole("alert")).toContainText(message);
    await expect(page.locator(".dig")).toContainText("SERVFAIL");
  });
}
