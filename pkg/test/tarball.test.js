import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { folderOf, packageRoot } from "./support.js";

const read = (path) => readFileSync(join(packageRoot, path));

test("the tarball, installed in an empty folder, runs the README's example and has types", () => {
  const fenced = (language) => String(read("README.md")).split(`\`\`\`${language}\n`)[1].split("```")[0];
  const cwd = folderOf({ "example.mjs": fenced("js"), "example.mts": fenced("js"), "package.json": "{}" });
  const run = (program, ...args) => execFileSync(program, args, { cwd, encoding: "utf8" });
  const tarball = run("npm", "pack", "--silent", packageRoot).trim();
  run("npm", "install", "--offline", "--no-audit", `./${tarball}`);
  assert.equal(run("node", "example.mjs"), fenced("text"));
  run(join(packageRoot, "node_modules/.bin/tsc"), "--strict", "--noEmit", "--module", "nodenext", "example.mts");
});

test("the module has not grown past 3.2 MB gzipped", (context) => {
  const size = gzipSync(read("wasm/coreplan_bg.wasm")).length;
  context.diagnostic(`${size} bytes gzipped`);
  assert.ok(size <= 3_200_000, `${size} bytes`);
});

test("the package has the version of the crates", () => {
  assert.ok(String(read("../Cargo.toml")).includes(`\nversion = "${JSON.parse(read("package.json")).version}"\n`));
});
