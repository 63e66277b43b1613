// The worker, when it fails.
import { button, editor, expect, field, forwardingTo, open, results, STAGED, tabs, test } from "./support";

const work = tabs({ Corefile: forwardingTo("10.0.0.53") }, { question: { name: "a.test" } });

test("Try again, after a failed load, brings back the pickers and the results", async ({ page, context }) => {
  const body = `throw new Error("${STAGED}")`;
  await context.route("**/worker-*.js", (route) => route.fulfill({ body, contentType: "text/javascript" }));
  await page.goto("./");
  await expect(results(page)).toContainText("The engine could not be loaded");
  await context.unrouteAll();
  await button(page, "Try again").first().click();
  await expect(page.locator(".dig")).toContainText("SERVFAIL");
  await field(page, "CoreDNS").selectOption("1.11.3");
  await field(page, "Platform").selectOption("k3s");
  await expect(results(page)).toContainText("--platform k3s --coredns 1.11.3");
});

test("a worker that dies or runs long is replaced, with the text intact", { tag: "@anywidth" }, async ({ page }) => {
  await page.clock.install();
  await open(page, work);
  await page.workers()[0]?.evaluate((message) => {
    self.onmessage = () => {
      throw new WebAssembly.RuntimeError(message);
    };
  }, STAGED);
  await field(page, "Name").fill("b.test");
  await expect(results(page)).toContainText("The engine stopped and was restarted");
  await field(page, "Name").fill("c.test");
  await expect(page.locator(".entry")).toContainText("c.test");

  await page
    .workers()
    .at(-1)
    ?.evaluate(() => {
      self.onmessage = () => {
        for (;;);
      };
    });
  await field(page, "Name").fill("d.test");
  await expect(async () => {
    await page.clock.fastForward(11_000);
    await expect(results(page)).toContainText("restarted after 10 seconds", { timeout: 500 });
  }).toPass();
  await button(page, "Try again").click();
  await expect(page.locator(".entry")).toContainText("d.test");
  await expect(editor(page)).toContainText("forward . 10.0.0.53");
});

test("the page's policy allows nothing inline and no other origin", { tag: "@anywidth" }, async ({ request }) => {
  const html = (await (await request.get("./")).text()).replaceAll("&#39;", "'");
  const policy = /http-equiv="Content-Security-Policy" content="([^"]*)"/.exec(html)?.[1];
  expect(policy).toContain("default-src 'none'");
  const sources = policy?.split("; ").flatMap((directive) => directive.split(" ").slice(1));
  expect(new Set(sources)).toEqual(new Set(["'none'", "'self'", "'wasm-unsafe-eval'"]));
});
