// The views Merge, Migrate and Diff.
import {
  button,
  chooseExample,
  clipboard,
  drop,
  editor,
  expect,
  field,
  findings,
  forwardingTo,
  logLine,
  open,
  replaceText,
  results,
  settled,
  show,
  tabs,
  test,
} from "./support";

test("Merge names its base, takes the stock in one click, and applies the result", async ({ page }) => {
  await open(page);
  await chooseExample(page, "EKS");
  await expect(results(page)).toContainText("office.overlay laid over values.yaml");
  await button(page, "Apply").click();
  await expect(editor(page)).toContainText("forward corp.internal 10.0.0.53");
  await expect(results(page)).toContainText("nothing changes");

  await open(page, tabs({ Corefile: forwardingTo("10.0.0.1"), extra: "log\n" }, { platform: "k3s", view: "merge" }));
  await field(page, "Base").selectOption("the stock of k3s");
  await expect(results(page)).toContainText("extra laid over the stock Corefile of k3s");
  await field(page, "Result as").selectOption("coredns-custom");
  await settled(page);
  await button(page, "Copy the result").click();
  await expect.poll(() => clipboard(page)).toMatch(/\.override: \|\s+log/);
});

test("Migrate has a From, and Diff then runs the old side on that release", async ({ page }) => {
  await open(page, tabs({ Corefile: ". {\n    proxy . 10.0.0.1\n}\n" }, { view: "migrate" }));
  await field(page, "From").selectOption("1.3.1");
  await field(page, "To").selectOption("1.12.1");
  await expect(results(page)).toContainText("Corefile from 1.3.1 to 1.12.1");
  await expect(page.locator(".removed")).toContainText("proxy . 10.0.0.1");
  await settled(page);
  await button(page, "Apply").click();
  await expect(findings(page).getByRole("status")).toHaveText(/Starts.*CoreDNS 1\.12\.1/);

  await show(page, "Diff");
  await expect(results(page)).toContainText("From before/Corefile on 1.3.1 to Corefile on 1.12.1");
  await expect(results(page)).not.toContainText("did not run");
  await field(page, "Compare with").selectOption("1.0.0");
  await expect(page.locator(".change").first()).toContainText("broken");
});

test("Diff shows two traces, leaves an example's old side out, and takes the stock in one click", async ({ page }) => {
  await open(page);
  await show(page, "Diff");
  const lost = page.locator(".change", { hasText: "lost" }).first();
  await lost.locator("summary").click();
  await expect(lost.locator(".chain")).toHaveCount(2);
  await expect(lost.locator(".chain").last().locator(".stop.error")).toContainText("hosts");

  await replaceText(page, forwardingTo("10.0.0.1"));
  await expect(results(page)).toContainText("before/Corefile came with the example, so it is not compared");
  await expect(page.locator(".change")).toHaveCount(0);
  await button(page, "the stock of kubeadm").click();
  await expect(page.locator(".change", { hasText: "/etc/resolv.conf → 10.0.0.1" }).first()).toBeVisible();

  await chooseExample(page, "k3s");
  await show(page, "Diff");
  await button(page, "the stock of k3s").click();
  await expect(page.locator(".change").first()).toContainText("dev.example.test");
  await expect(page.locator(".change", { hasText: /broken|unverified/ })).toHaveCount(0);
});

test("a dropped query log gives each change its counts", async ({ page }) => {
  const stubs = "corp.test {\n    forward . 10.0.0.2\n}\nlab.test {\n    forward . 10.0.0.3\n}\n";
  const old = forwardingTo("10.0.0.1");
  await open(page, tabs({ Corefile: old + stubs, "before/Corefile": old }, { view: "diff" }));
  const lines = [
    logLine("10.244.0.5", "db.corp.test"),
    logLine("10.244.0.6", "db.corp.test"),
    logLine("10.244.0.6", "git.corp.test"),
    logLine("10.244.0.7", "example.org"),
  ];
  await drop(page, { "out.txt": `CoreDNS-1.12.1\n${lines.join("")}` });
  await expect(results(page)).toContainText("The log has 4 queries from 3 clients");
  await expect(page.locator(".change")).toHaveText([/corp\.test.*3 queries from 2 clients/, /lab\.test.*0 queries/]);
  await page.locator(".change summary").first().click();
  await expect(results(page)).toContainText("Asked most: db.corp.test. (2), git.corp.test. (1)");
});

test("Diff gives no all-clear where it could pair nothing", async ({ page }) => {
  const [old, edited] = [forwardingTo("10.0.0.1"), forwardingTo("10.0.0.2")];
  await open(page, tabs({ "before/Corefile": old, Corefile: edited, "Corefile-2": old }, { view: "diff" }));
  await expect(results(page)).toContainText("Nothing was compared");
});
