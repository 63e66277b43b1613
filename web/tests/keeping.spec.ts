// Work is never lost.
import type { Page } from "@playwright/test";
import {
  button,
  chooseExample,
  dialog,
  drop,
  editor,
  expect,
  expectAccessible,
  field,
  forwardingTo,
  notice,
  open,
  rename,
  replaceText,
  settled,
  show,
  switchTo,
  tab,
  tabs,
  test,
  textsInHistory,
} from "./support";

const MINE = "mine.test {\n    whoami\n}";
/** The name that an example gets once its text has been replaced. */
const FIRST = "My work";

const warning = (page: Page) => page.locator(".storage-warning");

/** Sets how many bytes the site may store. Without a number, the browser's own limit holds again. */
async function setQuota(page: Page, quotaSize?: number) {
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Storage.overrideQuotaForOrigin", { origin: new URL(page.url()).origin, quotaSize });
}

test("Close moves to the neighbour, and closed files come back by Undo or from History", async ({ page }) => {
  await open(page);
  await replaceText(page, MINE);
  await tab(page, "cluster.yaml").click();
  for (const next of ["office.overlay", "before/Corefile", "Corefile"]) {
    await button(page, "Close").click();
    await expect(field(page, "File")).toHaveValue(next);
  }
  await button(page, "Undo").click();
  await button(page, "Undo").click();
  await expect(field(page, "File")).toHaveValue("office.overlay");

  await tab(page, "Corefile").click();
  await button(page, "Close").click();
  await replaceText(page, "later");
  await expect(button(page, "Undo"), "it would take the later edit with it").toHaveCount(0);
  await page.reload();
  await button(page, "History").click();
  await dialog(page).getByText("Edited Corefile").click();
  await expectAccessible(page, "dialog");
  await button(page, "Reopen Corefile").click();
  await expect(editor(page)).toContainText("mine.test");
});

test("examples open as new workspaces, which can be named, left and deleted", async ({ page }) => {
  await open(page);
  await replaceText(page, MINE);
  await button(page, "Examples").press("ArrowDown");
  await button(page, "Examples").press("ArrowDown");
  await expect(editor(page)).toContainText("mine.test");
  await chooseExample(page, "k3s");
  await chooseExample(page, "AKS");
  await button(page, `Back to “${FIRST}”`).click();
  await expect(editor(page)).toContainText("mine.test");

  await button(page, /^Workspaces/).click();
  await field(page, "This workspace").fill("Office");
  await button(page, "New workspace").click();
  await page.keyboard.insertText("second.test");
  await switchTo(page, "Office");
  await expect(editor(page)).toContainText("mine.test");

  await button(page, /^Workspaces/).click();
  await expect(dialog(page).locator("li strong"), "an example that is untouched is not kept").toHaveText(["Untitled"]);
  await button(page, "Delete Untitled").click();
  await expectAccessible(page, "dialog");
  await button(page, "Delete for good").click();
  await expect(dialog(page)).toContainText("There is no other workspace");
});

test("two browser tabs never overwrite each other", async ({ page, context }) => {
  await open(page);
  await replaceText(page, MINE);
  await settled(page);

  const other = await context.newPage();
  await open(other);
  await show(other, "Merge");
  await replaceText(other, "theirs.test {\n}");
  await open(other, tabs({ Corefile: "linked.test {\n}" }));
  await show(other, "Diff");

  await page.reload();
  await expect(editor(page)).toContainText("mine.test");
  await replaceText(page, "mine.again.test {\n}");
  await expect(notice(page)).toContainText(`your work goes on in “${FIRST} (copy)”`);
  await switchTo(page, FIRST);
  await expect(editor(page)).toContainText("theirs.test");
  await expect(editor(other)).toContainText("linked.test");
});

test("the editor's history belongs to the file, and a namesake from the disk replaces nothing", async ({ page }) => {
  await open(page, tabs({ one: "first", two: "second" }));
  await replaceText(page, "first, edited");
  await button(page, "Close").click();
  await replaceText(page, "second, edited");
  await rename(page, "one");
  await page.keyboard.press("ControlOrMeta+z");
  await expect(editor(page)).toHaveText("second");

  await drop(page, { one: "from the disk" });
  await expect(notice(page)).toContainText("already a tab called one, so the file was opened as one-2");
  await tab(page, "one").click();
  await expect(editor(page)).toHaveText("second");
  await button(page, "Replace the old tab").click();
  await expect(editor(page)).toHaveText("from the disk");
  await expect(tab(page, "one-2")).toHaveCount(0);
});

test("text that was typed over, or deleted a character at a time, is in History", { tag: "@anywidth" }, async ({
  page,
}) => {
  await open(page, tabs({ Corefile: "" }));
  await editor(page).pressSequentially("# precious");
  for (const _ of "precious") await page.keyboard.press("Backspace");
  await page.keyboard.type("10.0.0.1");
  await page.keyboard.press("Shift+ArrowLeft");
  await page.keyboard.type("2");
  expect(await textsInHistory(page)).toEqual(["# 10.0.0.1", "# precious", ""]);
});

test("with the storage full, edits survive a reload, and are stored once there is room", async ({ page, context }) => {
  page.on("dialog", (prompt) => prompt.accept());
  await open(page);
  await setQuota(page, 1);
  await replaceText(page, MINE);
  await expect(warning(page)).toContainText("only in this browser tab");
  await expectAccessible(page, ".storage-warning");
  await chooseExample(page, "k3s");
  await editor(page).pressSequentially("# later.test");

  await page.reload();
  await expect(editor(page)).toContainText("later.test");
  await expect(warning(page)).toBeVisible();
  await switchTo(page, FIRST);
  await expect(editor(page)).toContainText("mine.test");

  await setQuota(page);
  await expect(warning(page)).toHaveCount(0);
  const other = await context.newPage();
  await open(other);
  await expect(editor(other)).toContainText("later.test");
});

test("with no storage at all, the page works and asks before it is left", { tag: "@anywidth" }, async ({ page }) => {
  await page.addInitScript(() => {
    for (const store of ["indexedDB", "localStorage", "sessionStorage"]) {
      Object.defineProperty(window, store, {
        get() {
          throw new DOMException("Storage is switched off", "SecurityError");
        },
      });
    }
  });
  await open(page);
  await editor(page).click();
  await replaceText(page, MINE);
  const downloading = page.waitForEvent("download");
  await button(page, "Download the files").click();
  expect((await downloading).suggestedFilename()).toBe(`${FIRST}.zip`);

  const asking = page.waitForEvent("dialog");
  await page.close({ runBeforeUnload: true });
  const prompt = await asking;
  expect(prompt.type()).toBe("beforeunload");
  await prompt.dismiss();
});

test("a crash in the middle of an edit loses nothing", { tag: "@anywidth" }, async ({ page, context }) => {
  await open(page, tabs({ Corefile: forwardingTo("10.0.0.1") }));
  await editor(page).pressSequentially("# un");
  const olderJournal = await page.evaluate(() => ({ ...sessionStorage }));
  await page.keyboard.type("finished");
  await settled(page);
  const crashing = page.waitForEvent("crash");
  // The command kills the page, so it never gets its reply.
  (await context.newCDPSession(page)).send("Page.crash").catch(() => {});
  await crashing;
  // A browser that restores the tab may give it an older copy of its session storage.
  const next = await context.newPage();
  await next.addInitScript((journal) => Object.assign(sessionStorage, journal), olderJournal);
  await open(next);
  await expect(editor(next)).toContainText("# unfinished");
});
