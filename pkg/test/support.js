import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { after } from "node:test";
import { fileURLToPath } from "node:url";

export const packageRoot = fileURLToPath(new URL("..", import.meta.url));

/** A new folder that holds `files`, until the tests end. */
export function folderOf(files) {
  const folder = mkdtempSync(join(tmpdir(), "coreplan-"));
  after(() => rmSync(folder, { recursive: true }));
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
  return folder;
}

const binary = process.env.COREPLAN ?? join(packageRoot, "../target/debug/coreplan");

/** Runs the native build. */
export const coreplan = (cwd, args, input) =>
  spawnSync(binary, args, { cwd, input, encoding: "utf8", maxBuffer: 1 << 28 });

/** The package gives a changed file whole, and the command line only its changed lines. */
export const withoutTexts = (result) =>
  result.changes?.[0]?.file ? { ...result, changes: result.changes.map(({ file }) => file) } : result;
