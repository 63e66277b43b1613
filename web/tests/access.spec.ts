// Every view is accessible and fits the screen.
import { button, chooseExample, expect, expectAccessible, open, show, tab, test } from "./support";

const VIEW = "#view-panel";

test("every view is accessible and fits, in both themes", async ({ page }) => {
  async function expectInBothThemes(part?: string) {
    for (const colorScheme of ["light", "dark"] as const) {
      await page.emulateMedia({ colorScheme });
      await expectAccessible(page, part);
    }
  }

  await open(page);
  await expectInBothThemes();
  await tab(page, "Query").press("ArrowLeft");
  await expect(tab(page, "Diff")).toBeFocused();
  await page.locator(".change summary").first().click();
  await expectInBothThemes(VIEW);
  await show(page, "Merge");
  await expectInBothThemes(VIEW);

  await chooseExample(page, "An old Corefile");
  await expectInBothThemes(VIEW);
  await chooseExample(page, "The upstreams go silent");
  await expectInBothThemes(VIEW);
  await chooseExample(page, "Internal names");
  await page.locator(".policy summary").first().click();
  await expectInBothThemes(VIEW);
  await button(page, "Examples").click();
  await expectInBothThemes("dialog");
});
