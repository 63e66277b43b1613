import { deflateSync } from "node:zlib";
import { test as base, expect, type Page } from "@playwright/test";
import type { Draft } from "../src/state/workspace";

export { expect };

/** Every test fails on a console error, which a breach of the policy also gives, or a request outside the site. */
export const test = base.extend({
  page: async ({ page, context, baseURL }, use) => {
    const problems: string[] = [];
    page.on("console", (message) => message.type() === "error" && problems.push(message.text()));
    page.on("pageerror", (error) => error.message.includes(STAGED) || problems.push(error.message));
    context.on("request", (request) => request.url().startsWith(String(baseURL)) || problems.push(request.url()));
    await context.grantPermissions(["clipboard-read", "clipboard-write"]);
    await use(page);
    expect(problems).toEqual([]);
  },
});

/** Marks an exception that a test throws on purpose. */
export const STAGED = "staged by a test";

export const fragmentOf = (draft: unknown) => `#v1.${deflateSync(JSON.stringify(draft)).toString("base64url")}`;
export const editor = (page: Page) => page.locator(".cm-content");
export const findings = (page: Page) => page.getByRole("region", { name: "Findings" });
export const results = (page: Page) => page.getByRole("region", { name: "Results" });
export const button = (page: Page, name: string | RegExp) => page.getByRole("button", { name });
export const tab = (page: Page, name: string) => page.getByRole("tab", { name: new RegExp(`^${name}`) });
export const clipboard = (page: Page) => page.evaluate(() => navigator.clipboard.readText());

export async function settled(page: Page) {
  await expect(findings(page)).toBeVisible();
  await expect(page.locator("[aria-busy=true]")).toHaveCount(0);
}

export async function open(page: Page, draft?: Draft) {
  await page.goto(draft ? `./${fragmentOf(draft)}` : "./");
  await settled(page);
}

export function corefile(text: string, rest: Partial<Draft> = {}): Draft {
  return { files: [{ name: "Corefile", text, role: "configuration" }], ...rest };
}

export async function chooseExample(page: Page, title: string) {
  await page.getByLabel("Examples").selectOption(title);
  await settled(page);
}

export async function replaceText(page: Page, text: string) {
  await editor(page).press("ControlOrMeta+a");
  await page.keyboard.insertText(text);
}
