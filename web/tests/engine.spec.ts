import { button, corefile, editor, expect, open, results, STAGED, test } from "./support";

const work = corefile(". {\n    forward . 10.0.0.53\n}", { question: { name: "a.test" } });

test("a worker that runs long is replaced, with the text intact", async ({ page }) => {
  await page.clock.install();
  await open(page, work);
  await page.workers()[0]?.evaluate(() => {
    self.onmessage = () => {
      for (;;);
    };
  });
  await page.getByLabel("Name", { exact: true }).fill("b.test");
  await expect(async () => {
    await page.clock.fastForward(11_000);
    await expect(results(page)).toContainText("restarted after 10 seconds", { timeout: 500 });
  }).toPass();
  await button(page, "Try again").click();
  await expect(page.locator(".entry")).toContainText("b.test");
  await expect(editor(page)).toContainText("forward . 10.0.0.53");
});

test("a worker that dies is replaced", async ({ page }) => {
  await open(page, work);
  await page.workers()[0]?.evaluate((message) => {
    self.onmessage = () => {
      throw new WebAssembly.RuntimeError(message);
    };
  }, STAGED);
  await page.getByLabel("Name", { exact: true }).fill("b.test");
  await expect(results(page)).toContainText("The engine stopped and was restarted");
  await page.getByLabel("Name", { exact: true }).fill("c.test");
  await expect(page.locator(".entry")).toContainText("c.test");
});

test("the page's policy allows nothing inline and no other origin", async ({ page }) => {
  await open(page);
  const policy = await page.locator("meta[http-equiv=Content-Security-Policy]").getAttribute("content");
  expect(policy).toContain("default-src 'none'");
  const sources = policy?.split("; ").flatMap((directive) => directive.split(" ").slice(1));
  expect(new Set(sources)).toEqual(new Set(["'none'", "'self'", "'wasm-unsafe-eval'"]));
});
