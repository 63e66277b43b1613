import AxeBuilder from "@axe-core/playwright";
import {
  button,
  chooseExample,
  clipboard,
  corefile,
  editor,
  expect,
  findings,
  open,
  replaceText,
  results,
  settled,
  tab,
  test,
} from "./support";

test("Query draws the chain in execution order, and a step selects its line", async ({ page }) => {
  await open(page);
  await expect(page.locator(".stop.reached .plugin")).toHaveText([
    "prometheus",
    "errors",
    "loadbalance",
    "rewrite",
    "cache",
    "hosts",
  ]);
  await expect(page.locator(".stop.unreached .plugin")).toHaveText(["kubernetes", "loop", "forward"]);
  await expect(page.locator(".stop.error")).toContainText("hosts");
  await tab(page, "cluster.yaml").click();
  await button(page, /name becomes web\.shop\.svc\.cluster\.local/).click();
  await expect(page.locator(".cm-activeLine")).toContainText("rewrite name suffix");
  await page.keyboard.press("ControlOrMeta+c");
  expect(await clipboard(page)).toBe("rewrite name suffix .apps.test .shop.svc.cluster.local");
  await button(page, "Copy the query command").click();
  expect(await clipboard(page)).toBe("coreplan query web.apps.test A -f Corefile --cluster cluster.yaml");
});

test("Query follows a finding's witness, an alias and a pod's search list", async ({ page }) => {
  await open(page);
  await button(page, "Trace it").first().click();
  await expect(page.getByLabel("Name", { exact: true })).toHaveValue(/svc\.cluster\.local/);
  await button(page, "Fix: add fallthrough").click();
  await page.getByLabel("Name", { exact: true }).fill("payments.shop.svc.cluster.local");
  await expect(page.locator(".pass.inner")).toContainText("pay.example.org");
  await page.getByLabel("Name", { exact: true }).fill("web.shop");
  await page.getByLabel("From namespace").fill("default");
  await expect(page.locator(".attempts li").first()).toContainText("web.shop.default.svc.cluster.local.NXDOMAIN");
  await expect(page.locator(".dig")).toContainText("10.96.12.7");
});

test("Query asks one of several configurations, and Diff pairs them", async ({ page }) => {
  const site = (name: string, to: string) => ({
    name,
    text: `. {\n    forward . ${to}\n}\n`,
    role: "configuration" as const,
  });
  await open(page, {
    files: [site("a/Corefile", "10.0.0.1"), site("b/Corefile", "10.0.0.2")],
    question: { name: "x.test" },
  });
  await page.getByLabel("Configuration").selectOption({ index: 1 });
  await expect(page.locator(".headline")).toContainText("10.0.0.2");
  await tab(page, "Diff").click();
  await button(page, "Keep the present text").click();
  await replaceText(page, ". {\n    forward . 10.0.0.3\n}\n");
  await expect(page.locator(".change")).toHaveText([/rerouted.*10\.0\.0\.1.*10\.0\.0\.3/]);
});

test("Merge gives each form, with copy, and applies the result", async ({ page }) => {
  await open(page, { files: [{ name: "a.overlay", text: "log\n", role: "overlay" }], platform: "k3s", view: "merge" });
  const forms = {
    corefile: /^\.:53 \{[\s\S]*\blog\b/,
    configmap: /name: coredns\n[\s\S]*\blog\b/,
    patch: /"data": \{\s+"Corefile"/,
    eks: /"corefile":/,
    "coredns-custom": /\.override: \|\s+log/,
  };
  for (const [form, pattern] of Object.entries(forms)) {
    const platform = form === "eks" ? "eks" : "k3s";
    await page.getByLabel("Platform").selectOption(platform);
    await page.getByLabel("Result as").selectOption(form);
    await expect(results(page)).toContainText(
      `coreplan merge --overlay a.overlay --emit ${form} --platform ${platform}`,
    );
    await settled(page);
    await button(page, /Copy the result|Copied/).click();
    await expect.poll(() => clipboard(page)).toMatch(pattern);
  }
  await chooseExample(page, "EKS: add-on values");
  await button(page, "Apply").click();
  await expect(editor(page)).toContainText("forward corp.internal 10.0.0.53");
  await expect(results(page)).toContainText("nothing changes");
});

test("Migrate shows the text diff and its reasons, and applies it", async ({ page }) => {
  await open(page);
  await chooseExample(page, "An old Corefile to migrate");
  await page.getByLabel("To CoreDNS").selectOption("1.12.1");
  await expect(results(page)).toContainText("from 1.3.1 to 1.12.1");
  await expect(page.locator(".removed").last()).toContainText("proxy . /etc/resolv.conf");
  await expect(page.locator(".added").last()).toContainText("forward . /etc/resolv.conf");
  await expect(results(page).locator(".remarks").first()).toContainText("resyncperiod");
  await button(page, "Apply").click();
  await expect(findings(page).getByRole("status")).toHaveText(/Starts.*CoreDNS 1\.12\.1/);
  await expect(editor(page)).not.toContainText("proxy");
});

test("Diff lists the changed queries, each with its two traces", async ({ page }) => {
  await open(page);
  await tab(page, "Diff").click();
  const lost = page.locator(".change", { hasText: "lost" }).first();
  await lost.locator("summary").click();
  await expect(lost.locator(".chain")).toHaveCount(2);
  await expect(lost.locator(".chain").last().locator(".stop.error")).toContainText("hosts");
  await expect(results(page)).toContainText("coreplan diff before/Corefile Corefile");
  await chooseExample(page, "An old Corefile to migrate");
  await tab(page, "Diff").click();
  await page.getByLabel("Compare with").selectOption("1.12.1");
  await expect(page.locator(".change").first()).toContainText("broken");
});

test("a server that would not start is explained in place of a reply", async ({ page }) => {
  await open(page, corefile(". {\n    cache x y {\n        nonsense\n    }\n}", { question: { name: "a.test" } }));
  await expect(results(page).locator(".failure")).toContainText("CoreDNS would not start: Corefile:3");
});

test("every example opens without a failure", async ({ page }) => {
  await open(page);
  for (const title of (await page.getByLabel("Examples").locator("option").allTextContents()).slice(1)) {
    await chooseExample(page, title);
    await expect(page.locator(".failure"), title).toHaveCount(0);
  }
});

test("the keyboard moves between views, and out of the editor", async ({ page }) => {
  await open(page);
  await tab(page, "Query").press("ArrowLeft");
  await expect(tab(page, "Diff")).toBeFocused();
  await expect(page.getByLabel("Compare with")).toBeVisible();
  await editor(page).press("Tab");
  await expect(page.getByLabel("File", { exact: true })).toBeFocused();
});

const screens = [
  ["light", 1440],
  ["dark", 1440],
  ["light", 360],
] as const;

for (const [colorScheme, width] of screens) {
  test(`every view is accessible and fits, in ${colorScheme} at ${width} px`, async ({ page }) => {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 900 });
    await open(page);
    for (const view of ["Query", "Merge", "Diff", "Migrate"]) {
      if (view === "Migrate") await chooseExample(page, "An old Corefile to migrate");
      await tab(page, view).click();
      await settled(page);
      if (view === "Diff") await page.locator("summary").first().click();
      const { violations } = await new AxeBuilder({ page })
        .options({ resultTypes: ["violations"] })
        .setLegacyMode()
        .analyze();
      expect(
        violations.filter((it) => it.impact === "serious" || it.impact === "critical"),
        view,
      ).toEqual([]);
      expect(await page.evaluate(() => document.documentElement.scrollWidth), view).toBe(width);
    }
  });
}
