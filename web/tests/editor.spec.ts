// Typing, and what the editor shows.
import {
  button,
  chooseExample,
  clipboard,
  editor,
  editorText,
  expect,
  field,
  findings,
  open,
  rename,
  replaceText,
  results,
  tab,
  tabs,
  test,
} from "./support";

test("Enter starts a line and indents it, and only takes a completion that was chosen", async ({ page }) => {
  await open(page, tabs({ Corefile: "" }));
  const option = (name: string) => page.getByRole("option", { name });
  await editor(page).pressSequentially(". {\nforward . 10.0.0.1 {\n");
  // An empty tab is in no project, so nothing is offered until its first lines have been checked.
  await expect(findings(page)).toContainText("Will not start");
  await page.keyboard.type("force_tcp");
  await expect(option("force_tcp")).toBeVisible();
  await page.keyboard.type("\nmax_fails 3", { delay: 150 });
  await page.keyboard.type("\nprefer_u");
  await expect(option("prefer_udp")).toBeVisible();
  await page.keyboard.press("Tab");
  await page.keyboard.type("\n}\nerro");
  await expect(option("errors")).toBeVisible();
  await page.keyboard.press("ArrowDown");
  await page.keyboard.type("\n\n}");
  expect(await editorText(page)).toBe(
    ". {\n    forward . 10.0.0.1 {\n        force_tcp\n        max_fails 3\n        prefer_udp\n    }\n    errors\n}",
  );
  await page.locator(".word-plugin").first().hover();
  await expect(page.locator(".manual")).toContainText("forward FROM TO");
});

test("a fix and a rename give the focus back to the editor, which can undo the fix", async ({ page }) => {
  await open(page);
  await expect(page.locator(".cm-lintRange-warning").first()).toHaveText("hosts");
  await button(page, "Fix: add fallthrough").click();
  await expect(results(page).locator(".dig")).toContainText("10.96.12.7");
  await expect(editor(page)).toBeFocused();
  const fixed = await editorText(page);
  await rename(page, "dns/Corefile");
  await expect(editor(page)).toBeFocused();
  expect(await editorText(page)).toBe(fixed);
  await page.keyboard.press("ControlOrMeta+z");
  await expect(results(page).locator(".dig")).toContainText("status: SERVFAIL");
  await page.keyboard.press("Tab");
  await expect(field(page, "File")).toBeFocused();

  await replaceText(page, ". {\nwhoami\n}\n");
  await expect(findings(page)).not.toContainText("hosts");
  await button(page, "Format").click();
  await expect.poll(() => editorText(page)).toBe(". {\n    whoami\n}\n");
});

test("invalid YAML is underlined, and each place in a message can be clicked", async ({ page }) => {
  await open(page);
  await tab(page, "cluster.yaml").click();
  await replaceText(page, "kind: Service\nmetadata:\n  name: web\n spec: {}\n");
  await expect(page.locator(".cm-lintRange-error")).toHaveText("spec: {}");
  await expect(findings(page)).toContainText("1 file left out, 2 warnings");
  await tab(page, "Corefile").click();
  await button(page, "cluster.yaml:4:2").click();
  await expect(page.locator(".cm-activeLine")).toHaveText(" spec: {}");

  await tab(page, "Corefile").click();
  await replaceText(page, ". {\n    cache x y {\n        nonsense\n    }\n}");
  await expect(results(page).locator(".failure")).toContainText("CoreDNS would not start: Corefile:3");
  await results(page).getByRole("button", { name: "Corefile:3" }).click();
  await expect(page.locator(".cm-activeLine")).toContainText("nonsense");
  await expect(editor(page)).toBeInViewport();
});

test("underlines are in place past astral characters and inside YAML", { tag: "@anywidth" }, async ({ page }) => {
  await open(page, tabs({ Corefile: "🌍🌍.test { cahce\n    whoami\n}" }));
  await page.locator(".cm-lintRange-error", { hasText: /^cahce$/ }).hover();
  await page.locator(".cm-diagnosticAction").click();
  await expect(page.locator(".word-plugin")).toHaveText(["cache", "whoami"]);

  await chooseExample(page, "k3s");
  await expect(page.locator(".word-plugin")).toHaveText(["rewrite"]);
  await results(page).getByRole("button", { name: "coredns-custom.yaml:8" }).click();
  await page.keyboard.press("ControlOrMeta+c");
  expect(await clipboard(page)).toMatch(/^rewrite name regex .* traefik\.kube-system\.svc\.cluster\.local$/);
  await button(page, /^Fix: add/).click();
  await expect(findings(page)).toContainText("No findings");
});

test("text is never taken for HTML", { tag: "@anywidth" }, async ({ page }) => {
  const markup = "<img/src=x/onerror=alert(1)>";
  await open(page, tabs({ "<b>.conf": `. {\n    ${markup}\n}` }));
  await expect(findings(page)).toContainText(markup);
  await page.locator(".cm-lintRange-error").hover();
  await expect(page.locator(".cm-diagnostic")).toContainText(markup);
  await expect(page.locator("main img[src], main b")).toHaveCount(0);
});
