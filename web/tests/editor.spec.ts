import {
  button,
  chooseExample,
  corefile,
  editor,
  expect,
  findings,
  open,
  replaceText,
  results,
  tab,
  test,
} from "./support";

test("a fix cures the first example's query, and the editor can undo it", async ({ page }) => {
  await open(page);
  await expect(results(page).locator(".dig")).toContainText("status: SERVFAIL");
  await expect(page.locator(".cm-lintRange-warning").first()).toHaveText("hosts");
  await button(page, "Fix: add fallthrough").click();
  await expect(editor(page)).toContainText(/nas\.example\.test\s+fallthrough/);
  await expect(results(page).locator(".dig")).toContainText("10.96.12.7");
  await editor(page).press("ControlOrMeta+z");
  await expect(results(page).locator(".dig")).toContainText("status: SERVFAIL");
});

test("a typo is underlined as it is typed, past astral characters, and its tooltip fixes it", async ({ page }) => {
  await open(page, corefile(""));
  await replaceText(page, ". { # 🌍🌍\n    cahce\n    whoami\n}");
  await expect(findings(page)).toContainText("Will not start");
  await expect(page.locator(".cm-lintRange-error")).toHaveText("cahce");
  await page.locator(".cm-lintRange-error").hover();
  await page.locator(".cm-diagnosticAction").click();
  await expect(page.locator(".word-plugin")).toHaveText(["cache", "whoami"]);
  await expect(findings(page)).toContainText("Starts");
});

test("completion and hover come from the plugin tables", async ({ page }) => {
  await open(page, corefile(". {\n    forward . 10.0.0.1 {\n        \n    }\n}"));
  await page.locator(".cm-line").nth(2).click();
  await page.keyboard.type("max_c");
  await page.getByRole("option", { name: "max_concurrent" }).click();
  await expect(page.locator(".word-option")).toHaveText("max_concurrent");
  await page.locator(".word-plugin").hover();
  await expect(page.locator(".manual")).toContainText("forward FROM TO");
});

test("a Corefile inside YAML is highlighted and fixed in place", async ({ page }) => {
  await open(page);
  await chooseExample(page, "k3s: rewrite to the ingress");
  await expect(page.locator(".word-plugin")).toHaveText(["rewrite"]);
  await button(page, /^Fix: add/).click();
  await expect(editor(page)).toContainText("answer auto");
  await expect(findings(page)).toContainText("No findings");
});

test("the pickers choose the release and the platform", async ({ page }) => {
  await open(page, corefile(". {\n    proxy . 10.0.0.1\n}"));
  await expect(findings(page)).toContainText("Will not start");
  await page.getByLabel("CoreDNS", { exact: true }).selectOption("1.3.1");
  await expect(findings(page)).toContainText("Starts");
  await page.getByLabel("CoreDNS", { exact: true }).selectOption("");
  await button(page, "Close").click();
  await page.getByLabel("Platform").selectOption("k3s");
  await page.getByLabel("Kubernetes").fill("1.27.3");
  await expect(findings(page)).toContainText("CoreDNS 1.10.1");
  await expect(findings(page)).toContainText("coreplan check --platform k3s@1.27.3");
});

test("dropped files open in tabs, each with its use", async ({ page }) => {
  await open(page, { files: [], question: { name: "db.shop.svc.cluster.local" } });
  const drop = async (files: Record<string, string>) => {
    const dataTransfer = await page.evaluateHandle((texts) => {
      const transfer = new DataTransfer();
      for (const [name, text] of Object.entries(texts)) transfer.items.add(new File([text], name));
      return transfer;
    }, files);
    await page.locator("main").dispatchEvent("drop", { dataTransfer });
  };
  await drop({
    "db.yaml": "apiVersion: v1\nkind: Service\nmetadata: {name: db, namespace: shop}\nspec: {clusterIP: 10.96.0.5}\n",
    "my Corefile": "\ufeff. {\r\n\tkubernetes cluster.local\r\n}",
  });
  await expect(results(page).locator(".dig")).toContainText("10.96.0.5");
  await expect(findings(page)).toContainText("coreplan check 'my Corefile' --cluster db.yaml");
  await drop({ "a.png": "\0PNG" });
  await expect(page.getByRole("alert")).toContainText("a.png is not a file of UTF-8 text");
});

test("files are renamed, formatted, closed and brought back", async ({ page }) => {
  await open(page, corefile(". {\nwhoami\n}\n"));
  await page.getByLabel("File", { exact: true }).fill("dns/Corefile");
  await page.keyboard.press("Enter");
  await button(page, "Format").click();
  await expect.poll(() => page.locator(".cm-line").nth(1).textContent()).toBe("    whoami");
  await button(page, "Close").click();
  await expect(tab(page, "dns/Corefile")).toHaveCount(0);
  await button(page, "Undo").click();
  await expect(editor(page)).toContainText("whoami");
});

test("text is never taken for HTML", async ({ page }) => {
  const markup = "<img/src=x/onerror=alert(1)>";
  await open(page, { files: [{ name: "<b>.conf", text: `. {\n    ${markup}\n}`, role: "configuration" }] });
  await expect(findings(page)).toContainText(markup);
  await page.locator(".cm-lintRange-error").hover();
  await expect(page.locator(".cm-diagnostic")).toContainText(markup);
  await expect(page.locator("main img[src], main b")).toHaveCount(0);
});
