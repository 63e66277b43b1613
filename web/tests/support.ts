import { deflateSync } from "node:zlib";
import AxeBuilder from "@axe-core/playwright";
import {
  type BrowserContext,
  test as base,
  type ConsoleMessage,
  expect,
  type Page,
  type Request,
  type WebError,
} from "@playwright/test";
import { type Draft, VERSION } from "../src/state/workspace";

export { expect };

/** Every test fails on a console error, which a breach of the policy also gives, or a request outside the site. */
export const test = base.extend<object, { sharedContext: BrowserContext }>({
  // Chromium spends longer on opening a window than on most tests, so they share one, and its storage is emptied.
  sharedContext: [
    async ({ browser }, use, { project }) => {
      const { baseURL, viewport, hasTouch } = project.use;
      const permissions = ["clipboard-read", "clipboard-write"];
      const sharedContext = await browser.newContext({ baseURL, viewport, hasTouch, permissions });
      await sharedContext.newPage();
      // It is closed with the browser.
      await use(sharedContext);
    },
    { scope: "worker" },
  ],
  context: async ({ sharedContext, baseURL }, use) => {
    const problems: string[] = [];
    const report = (text: string) => text.includes(STAGED) || problems.push(text);
    const onConsole = (message: ConsoleMessage) => message.type() === "error" && report(message.text());
    const onError = (error: WebError) => report(error.error().message);
    const onRequest = (request: Request) => request.url().startsWith(String(baseURL)) || report(request.url());
    sharedContext.on("console", onConsole).on("weberror", onError).on("request", onRequest);
    await use(sharedContext);
    sharedContext.off("console", onConsole).off("weberror", onError).off("request", onRequest);

    const [blank, ...used] = sharedContext.pages();
    for (const page of used) await page.close();
    const devtools = await sharedContext.newCDPSession(blank as Page);
    await devtools.send("Storage.clearDataForOrigin", { origin: new URL(String(baseURL)).origin, storageTypes: "all" });
    expect(problems).toEqual([]);
  },
});

/** Marks an exception that a test throws on purpose. */
export const STAGED = "staged by a test";

export const editor = (page: Page) => page.locator(".cm-content");
export const findings = (page: Page) => page.getByRole("region", { name: "Findings" });
export const results = (page: Page) => page.getByRole("region", { name: "Results" });
export const notice = (page: Page) => page.locator(".notice");
export const dialog = (page: Page) => page.getByRole("dialog");
export const field = (page: Page, label: string) => page.getByLabel(label, { exact: true });
export const tab = (page: Page, name: string) => page.getByRole("tab", { name: new RegExp(`^${name}( has|$)`) });
export const clipboard = (page: Page) => page.evaluate(() => navigator.clipboard.readText());

export function button(page: Page, name: string | RegExp) {
  return page.getByRole("button", { name, exact: true });
}

export function fragmentOf(draft: unknown, version = VERSION): string {
  return `#v${version}.${deflateSync(JSON.stringify(draft)).toString("base64url")}`;
}

/** A workspace of these files, each of which is known by its content. */
export function tabs(texts: Record<string, string>, rest: Partial<Draft> = {}): Draft {
  return { files: Object.entries(texts).map(([name, text]) => ({ name, text })), ...rest };
}

export function forwardingTo(upstream: string): string {
  return `. {\n    forward . ${upstream}\n}\n`;
}

/** A line as CoreDNS's `log` plugin writes it. */
export function logLine(client: string, name: string): string {
  return `[INFO] ${client}:40212 - 1234 "A IN ${name}. udp 41 false 512" NOERROR qr,rd,ra 68 0.000123s\n`;
}

export async function settled(page: Page) {
  await expect(findings(page)).toBeVisible();
  await expect(page.locator("[aria-busy=true]")).toHaveCount(0);
}

/** Opens the page, or a link to `draft`. A second link in one test does not load the page again. */
export async function open(page: Page, draft?: Draft) {
  await page.goto(draft ? `./${fragmentOf(draft)}` : "./");
  await page.waitForFunction(() => !location.hash);
  await settled(page);
}

export async function show(page: Page, view: string) {
  await tab(page, view).click();
  await settled(page);
}

export async function chooseExample(page: Page, title: string) {
  await button(page, "Examples").click();
  await dialog(page)
    .getByRole("button", { name: new RegExp(`^${title}`) })
    .click();
}

export async function switchTo(page: Page, workspace: string) {
  await button(page, /^Workspaces/).click();
  await dialog(page).getByText(workspace, { exact: true }).click();
}

export async function replaceText(page: Page, text: string) {
  await editor(page).press("ControlOrMeta+a");
  await page.keyboard.insertText(text);
}

export async function editorText(page: Page): Promise<string> {
  return (await page.locator(".cm-line").allTextContents()).join("\n");
}

export async function rename(page: Page, name: string) {
  await field(page, "File").fill(name);
  await page.keyboard.press("Enter");
}

export async function drop(page: Page, files: Record<string, string>) {
  const dataTransfer = await page.evaluateHandle((texts) => {
    const transfer = new DataTransfer();
    for (const [name, text] of Object.entries(texts)) transfer.items.add(new File([text], name));
    return transfer;
  }, files);
  await page.locator("main").dispatchEvent("drop", { dataTransfer });
}

/** The text of every file that History offers for the open workspace. */
export async function textsInHistory(page: Page): Promise<string[]> {
  await button(page, "History").click();
  await expect(dialog(page).locator("[aria-busy=true]")).toHaveCount(0);
  const versions = await dialog(page).evaluate((element) => {
    const rows = element.querySelectorAll("details");
    for (const row of rows) row.open = true;
    return rows.length;
  });
  await expect(dialog(page).locator(".version")).toHaveCount(versions);
  const texts = await dialog(page).locator("pre").allTextContents();
  await page.keyboard.press("Escape");
  return texts;
}

/** The page has no serious fault of accessibility, and does not scroll sideways. `part` narrows the search for speed. */
export async function expectAccessible(page: Page, part = "html") {
  await settled(page);
  const axe = new AxeBuilder({ page }).include(part).options({ resultTypes: ["violations"] });
  const { violations } = await axe.setLegacyMode().analyze();
  expect(violations.filter(({ impact }) => impact === "serious" || impact === "critical")).toEqual([]);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(page.viewportSize()?.width);
}
