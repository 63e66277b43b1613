// Links, and the work that version 1 saved.
import {
  button,
  clipboard,
  editor,
  expect,
  field,
  forwardingTo,
  fragmentOf,
  notice,
  open,
  replaceText,
  results,
  settled,
  show,
  switchTo,
  tab,
  test,
} from "./support";

// People keep links. This one must open for ever, so it is never regenerated.
const VERSION_1 =
  "#v1.eJxdUEtOwzAQvYr12FpW04hNdhHHoCxMMo4s_EknTtqqyg3gDKw5BxfiCMgJhI-8Gb15fp-5wlhHA6r7K4L2hAp3kSmDkEh0TqigxPUQhBDCRD5pboUSxU7ld1uKG_H-9vH6_HII8yFAgqPLKk0MxnYj62RjwCw3ea3iROz05Uffxe731-_9_CChm2Snf6l6p5OJ7FHhaXwk3XrIZeJAKXdBocoCEk1kasMKFIUqITGQoyZ7QmKydEKF40icwxxHGpaw1ZaVztr3jlTkLqe99Bms67qGXChDrxtaxRpnKWThYqcKtf8y44l43aemR5V4pFnCE3eUbcjbtN3K6z7fgHzMhY12w8K1Heu0sFNcm-xVLteS0aNLw6baWmP-0naY5093XJgt";

test("a version 1 link opens with every field, and edits to it survive a reload", async ({ page }) => {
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
  await replaceText(page, "edited.test {\n}");
  await button(page, "Switch between light and dark").click();
  await page.reload();
  await expect(editor(page)).toContainText("edited.test");
  await expect(page.locator("html")).toHaveCSS("color-scheme", "dark");
});

test("the work that version 1 saved opens whole, and only once", async ({ page, context }) => {
  const importing = (upstream: string) => `. {\n    import more\n    forward . ${upstream}\n}\n`;
  const files = [
    ["a/Corefile", importing("10.0.0.3"), "configuration"],
    ["a/more", "errors\n", "support"],
    ["b/Corefile", forwardingTo("10.0.0.2"), "configuration"],
    ["before/a/Corefile", importing("10.0.0.1"), "baseline"],
    ["before/a/more", "errors\n", "support"],
    ["before/b/Corefile", forwardingTo("10.0.0.2"), "baseline"],
  ].map(([name, text, role]) => ({ name, text, role }));
  const saved = JSON.stringify({ files, active: "before/b/Corefile", view: "diff" });
  await page.addInitScript((work) => localStorage.setItem("coreplan.workspace.v1", work), saved);

  await open(page);
  await expect(page.getByRole("tablist", { name: "Files" }).getByRole("tab")).toHaveCount(files.length);
  await expect(field(page, "File")).toHaveValue("../before/b/Corefile");
  await expect(page.locator(".change")).toHaveText([/rerouted.*10\.0\.0\.1.*10\.0\.0\.3/]);

  await replaceText(page, "later.test {\n}");
  await settled(page);
  const later = await context.newPage();
  await open(later);
  await expect(editor(later)).toContainText("later.test");
  expect(await later.evaluate(() => localStorage.getItem("coreplan.workspace.v1"))).toBe(saved);
});

test("a shared link carries the work, and opens beside its reader's", async ({ page }) => {
  await open(page);
  await replaceText(page, "shared.test {\n    whoami\n}");
  await show(page, "Migrate");
  await button(page, "Share").click();
  await expect(notice(page)).toContainText("Link copied");
  const link = await clipboard(page);
  await replaceText(page, "mine.test {\n    whoami\n}");
  await page.goto(link);
  await expect(editor(page)).toContainText("shared.test");
  await expect(tab(page, "Migrate")).toHaveAttribute("aria-selected", "true");
  await switchTo(page, "My work");
  await expect(editor(page)).toContainText("mine.test");
});

test("a link that cannot be used gives a message and a working page", { tag: "@anywidth" }, async ({ page }) => {
  const unusable = [
    [VERSION_1.slice(0, -30), "damaged"],
    ["#v99.abc", "newer playground"],
    ["#v1.%%%", "damaged"],
    [fragmentOf({ files: [], active: " ".repeat(17 << 20) }), "more than 16 MiB"],
    [fragmentOf({ files: 3 }), "damaged"],
  ];
  for (const [fragment, message = ""] of unusable) {
    await page.goto(`./${fragment}`);
    await expect(notice(page)).toContainText(message);
    await expect(page.locator(".dig")).toContainText("SERVFAIL");
  }
});
