// Random actions in two browser tabs, after which a third must be able to get back all that was typed.
import type { Page } from "@playwright/test";
import {
  button,
  chooseExample,
  dialog,
  drop,
  editor,
  editorText,
  expect,
  fragmentOf,
  open,
  rename,
  replaceText,
  settled,
  tab,
  tabs,
  test,
  textsInHistory,
} from "./support";

/** SEED and STEPS try other runs. Each width has a seed of its own. */
const SEED = Number(process.env.SEED ?? 1);
const STEPS = Number(process.env.STEPS ?? 40);

/** The generator of Park and Miller. */
function seeded(seed: number): <T>(choices: T[]) => T {
  let state = seed;
  return <T>(choices: T[]) => {
    state = (state * 48271) % 2147483647;
    return choices[state % choices.length] as T;
  };
}

interface Turn {
  page: Page;
  pick: ReturnType<typeof seeded>;
  /** A new word, which must never be lost. */
  word(): string;
}

/** Clicks one of the things that match, if there is any. */
async function clickAny({ page, pick }: Turn, selector: string): Promise<boolean> {
  const target = pick([...(await page.locator(selector).all())]);
  await target?.click();
  return target !== undefined;
}

async function openDialog(page: Page, name: string | RegExp) {
  await button(page, name).click();
  await expect(dialog(page).locator("[aria-busy=true]")).toHaveCount(0);
}

const ACTIONS: Record<string, (turn: Turn) => Promise<unknown>> = {
  async type({ page, word }) {
    await editor(page).press("ControlOrMeta+Home");
    await page.keyboard.insertText(`# ${word()}\n`);
  },
  paste: ({ page, word }) => replaceText(page, `# ${word()}\n`),
  async backspace({ page, word }) {
    const typed = word();
    await editor(page).press("ControlOrMeta+Home");
    await page.keyboard.insertText(typed);
    for (const _ of typed) await page.keyboard.press("Backspace");
  },
  undoTyping: ({ page }) => editor(page).press("ControlOrMeta+z"),
  close: ({ page }) => button(page, "Close").click(),
  rename: ({ page, pick }) => rename(page, pick(["Corefile", "hosts", "cluster.yaml"])),
  dropNamesake: ({ page, word }) => drop(page, { Corefile: `# ${word()}\n` }),
  selectFile: (turn) => clickAny(turn, ".file-tabs [role=tab]"),
  selectView: ({ page, pick }) => tab(page, pick(["Query", "Merge"])).click(),
  takeOffer: (turn) => clickAny(turn, ".notice button:not(.icon)"),
  example: ({ page, pick }) => chooseExample(page, pick(["k3s", "An empty Corefile"])),
  async link({ page, word }) {
    await page.goto(`./${fragmentOf(tabs({ Corefile: `# ${word()}\n` }))}`);
    await page.waitForFunction(() => !location.hash);
  },
  async reloadWhileSaving({ page, word }) {
    await replaceText(page, `# ${word()}\n`);
    await page.reload();
  },
  async switchWorkspace(turn) {
    await openDialog(turn.page, /^Workspaces/);
    if (!(await clickAny(turn, "dialog .row"))) await turn.page.keyboard.press("Escape");
  },
  async restore(turn) {
    await openDialog(turn.page, "History");
    if (await clickAny(turn, "dialog summary")) await button(turn.page, "Restore this version").click();
    else await turn.page.keyboard.press("Escape");
  },
};

/** All the text that the open workspace shows, in its tabs and in its history. */
async function textsOfWorkspace(page: Page): Promise<string[]> {
  const texts = await textsInHistory(page);
  for (const file of await page.locator(".file-tabs [role=tab]").all()) {
    await file.click();
    texts.push(await editorText(page));
  }
  return texts;
}

test("whatever two browser tabs do, all that was typed can be got back", async ({ context }, { project }) => {
  test.setTimeout(STEPS * 5000);
  const pick = seeded(SEED * 1000 + project.name.length);
  const pages = [await context.newPage(), await context.newPage()];
  for (const page of pages) await open(page);

  const words: string[] = [];
  const word = () => {
    words.push(`<w${words.length}>`);
    return words.at(-1) ?? "";
  };
  for (let step = 0; step < STEPS; step++) {
    const page = pick(pages);
    const [name, action] = pick(Object.entries(ACTIONS));
    await test.step(`${name} in tab ${pages.indexOf(page)}`, async () => {
      await expect(dialog(page)).toHaveCount(0);
      await expect(page.locator(".file")).toBeVisible();
      if ((await editor(page).count()) === 0) await button(page, "New file").click();
      await action({ page, pick, word });
    });
  }
  for (const page of pages) {
    await settled(page);
    await page.close();
  }

  const reader = await context.newPage();
  await open(reader);
  const texts = await textsOfWorkspace(reader);
  await openDialog(reader, /^Workspaces/);
  const others = await reader.locator("dialog .row").count();
  // The list is in the order of time, and leaves out the open workspace, so each row in turn is the next older one.
  for (let row = 0; row < others; row++) {
    await reader.locator("dialog .row").nth(row).click();
    await expect(dialog(reader)).toHaveCount(0);
    texts.push(...(await textsOfWorkspace(reader)));
    await openDialog(reader, /^Workspaces/);
  }
  expect(words.length).toBeGreaterThan(STEPS / 8);
  expect(words.filter((typed) => !texts.some((text) => text.includes(typed)))).toEqual([]);
});
