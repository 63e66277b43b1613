import { button, editor, expect, field, open, replaceText, results, tab, tabs, test } from "./support";

const corefileWith = (option: string) =>
  `. {\n    forward corp.internal 10.0.0.53 {\n        ${option}\n    }\n    forward . 9.9.9.9\n}\n`;

test("a policy is written, refuted with a trace, proved once the leak is mended, and kept as a file", async ({
  page,
}) => {
  await open(page, tabs({ Corefile: corefileWith("except lab.corp.internal") }, { view: "policies" }));
  const policies = page.locator(".policy summary");
  await field(page, "Names").fill("*.corp.internal");
  await button(page, "Add").click();
  await expect(policies).toHaveText([/^refuted.*lab\.corp\.internal.*9\.9\.9\.9/]);
  await policies.click();
  await expect(results(page)).toContainText(/This is the way of \S*lab\.corp\.internal/);
  await expect(page.locator(".stop.note")).toContainText("asks 9.9.9.9:53");

  await replaceText(page, corefileWith("force_tcp"));
  await expect(policies).toHaveText([/^proved/]);

  await field(page, "Names").fill("*.corp.internal");
  await field(page, "Rule").selectOption("rcode");
  await field(page, "Value").press("Enter");
  await expect(policies).toHaveText([/^proved/, /^(undecided|refuted)/]);
  await tab(page, "coreplan-test.yaml").click();
  await expect(editor(page)).toContainText(/never_forwarded_to: public.*rcode: NXDOMAIN/);
});

test("an undecided policy offers the tab that would decide it", async ({ page }) => {
  await open(page, tabs({ Corefile: ". {\n    forward . /etc/resolv.conf\n}\n" }, { view: "policies" }));
  const policy = page.locator(".policy summary");
  await field(page, "Names").fill("*.corp.internal");
  await button(page, "Add").click();
  await expect(policy).toHaveText(/^undecided/);
  await policy.click();
  await button(page, "Add resolv.conf").click();
  await replaceText(page, "nameserver 10.0.0.2\n");
  await expect(policy).toHaveText(/^proved/);
});
