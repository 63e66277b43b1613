// The views Query and Outage.
import { button, chooseExample, expect, field, open, replaceText, results, settled, tab, tabs, test } from "./support";

test("Query draws the chain in execution order, and follows a witness, an alias and a search list", async ({
  page,
}) => {
  await open(page);
  const reached = ["prometheus", "errors", "loadbalance", "rewrite", "cache", "hosts"];
  await expect(page.locator(".stop.reached .plugin")).toHaveText(reached);
  await expect(page.locator(".stop.unreached .plugin")).toHaveText(["kubernetes", "loop", "forward"]);
  await expect(results(page)).toContainText("The client is assumed to be 10.244.1.10, with no search list");
  await button(page, "Trace it").first().click();
  await expect(field(page, "Name")).toHaveValue(/svc\.cluster\.local/);
  await button(page, "Fix: add fallthrough").click();

  await field(page, "Name").fill("10.96.12.7");
  await expect(page.locator(".dig")).toContainText(/7\.12\.96\.10\.in-addr\.arpa\. +5 +IN +PTR +web\.shop\.svc/);

  await field(page, "Name").fill("payments.shop.svc.cluster.local");
  await expect(page.locator(".pass.inner")).toContainText("pay.example.org");
  await expect(page.locator(".dig")).toContainText(/CNAME +pay\.example\.org/);

  await field(page, "Name").fill("web.shop");
  await field(page, "From namespace").fill("default");
  await expect(results(page)).toContainText("search list is default.svc.cluster.local svc.cluster.local cluster.local");
  await expect(page.locator(".attempts li").first()).toContainText("web.shop.default.svc.cluster.local.NXDOMAIN");
  await expect(page.locator(".dig")).toContainText("10.96.12.7");

  await tab(page, "cluster.yaml").click();
  await replaceText(page, "apiVersion: v1\nkind: Service\nmetadata: {name: web, namespace: shop}\nspec: {}\n");
  await expect(results(page)).toContainText("Service shop/web has an address in IPv4; the cluster assigns it");
  await expect(page.locator(".dig")).toContainText("NOERROR");
  await expect(results(page)).not.toContainText("if the Service exists");
});

test("Query explains what is no question, and stays readable for a long name and a loop", async ({ page }) => {
  const Corefile = ".:53 {\n    kubernetes cluster.local\n    forward . 10.0.0.53 10.0.0.54 10.0.0.55\n}\n";
  await open(page, tabs({ Corefile }, { question: { name: "a.test", tcp: true } }));
  const slips = [
    ["Name", "https://a.test/login", "is a URL", "a.test"],
    ["Name", "a.test:8080", "has a port", "a.test"],
    ["Name", "a.test AAAA", "has a space", "a.test"],
    ["Client", "10.0.0.0/8", "is not an IP address", ""],
    ["From namespace", "shop/web", "is not a namespace", "shop"],
  ];
  for (const [label = "", slip = "", explanation = "", mended = ""] of slips) {
    await field(page, label).fill(slip);
    await expect(results(page)).toContainText(`${slip} ${explanation}`);
    await field(page, label).fill(mended);
  }

  await field(page, "Name").fill(`${"a-very-long-label".repeat(3)}.example.org`);
  await expect(page.locator(".attempts li").last()).toContainText("forwarded");
  for (const row of await page.locator(".attempts li").all()) {
    expect((await row.boundingBox())?.height).toBeLessThan(130);
  }

  await open(page, tabs({ Corefile: ".:53 {\n    forward . 127.0.0.1\n}\n" }, { question: { name: "a.test" } }));
  await expect(page.locator(".entry")).toHaveCount(2);
  await expect(results(page)).toContainText(/goes round \d+ more times/);
});

test("Outage follows the cache's entry from fresh to stale to gone, with the attempts and the wait", async ({
  page,
}) => {
  const Corefile = ".:53 {\n    cache 30 {\n        serve_stale 1h verify\n    }\n    forward . 10.0.0.53\n}\n";
  await open(page, tabs({ Corefile }, { view: "outage", coredns: "1.14.7", question: { name: "db.corp.test" } }));
  const phases = page.getByRole("list", { name: "The cache's entry" }).getByRole("listitem");
  const attempts = page.getByRole("list", { name: "Attempts" }).getByRole("listitem");
  const moment = page.locator(".moment");
  await button(page, "10.0.0.53:53 up").click();
  await expect(phases).toHaveText(["freshfrom 1s", "stalefrom 30s", "gonefrom 1h 30s"]);
  await expect(moment).toContainText(/cached.*does not wait/);

  const slider = page.getByRole("slider");
  await slider.scrollIntoViewIfNeeded();
  const { x = 0, y = 0, width = 0 } = (await slider.boundingBox()) ?? {};
  await page.mouse.move(x + 10, y + 20);
  await page.mouse.down();
  await page.mouse.move(x + width / 2, y + 20, { steps: 3 });
  await expect(moment).toContainText(/stale.*The client waits 4s/);
  await expect(attempts).toHaveText([/^0s.*no reply in 2s/, /^2s.*no reply in 2s/]);
  await page.mouse.move(x + width - 10, y + 20, { steps: 3 });
  await page.mouse.up();
  await expect(moment).toContainText(/SERVFAIL.*The client waits 4s/);

  await field(page, "One that fails").selectOption("refuses");
  await expect(moment).toContainText(/SERVFAIL.*does not wait.*refused/);
  await replaceText(page, ".:53 {\n    forward . 10.0.0.53 10.0.0.54\n}\n");
  await field(page, "One that fails").selectOption("SERVFAIL");
  await expect(page.locator(".chances li")).toHaveText([/^50%/, /^50%/]);

  await chooseExample(page, "k3s");
  await tab(page, "Outage").click();
  await settled(page);
  await expect(results(page)).toContainText("reaches no upstream");
});
