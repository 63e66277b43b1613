// The module is compiled for 32 bits and for size, so it is held to the native build on many inputs.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { CoreplanError, explain, Project, supported } from "coreplan";
import { coreplan, folderOf, packageRoot, withoutTexts } from "./support.js";

/** EVERY=1 takes all the conformance cases. */
const every = Number(process.env.EVERY ?? 8);
const { releases } = supported();
const conformance = join(packageRoot, "../tests/conformance");
const read = (path) => readFileSync(join(conformance, path), "utf8");

function flags([key, value]) {
  const flag = `--${key.replaceAll("_", "-")}`;
  if (typeof value === "boolean") return value ? [flag] : [];
  if (typeof value === "string") return [`${flag}=${value}`];
  const items = Array.isArray(value) ? value : Object.entries(value ?? {}).map((pair) => pair.join("="));
  return items.map((item) => `${flag}=${item}`);
}

/** Whether both builds got as far as a result. */
function agree(name, files, path, settings, questions = []) {
  const [cwd, target] = [folderOf(files), releases.at(-1)];
  const open = () => new Project(files, [path], settings);
  const ask = (project) => questions.map((question) => project.query(question));
  const jobs = [
    [["check", path], () => [open().check()]],
    [["migrate", path, "--to", target], () => [open().migrate({ to: target })]],
    [["diff", path, "--to", target], () => [open().diffTo(target)]],
    ...(questions.length ? [[["query", "-f", path, "--batch", "-"], () => ask(open())]] : []),
  ];
  const results = jobs.filter(([command, job]) => {
    const args = [...command, "--format=json", ...Object.entries(settings).flatMap(flags)];
    const { stdout, stderr } = coreplan(cwd, args, questions.map((it) => JSON.stringify(it)).join("\n"));
    const printed = command[0] === "query" ? stdout.split("\n") : [stdout];
    const native = printed.filter(Boolean).map((json) => JSON.parse(json));
    try {
      assert.deepEqual(job().map(withoutTexts), native.map(withoutTexts), `${name}: ${command[0]}`);
      return true;
    } catch (error) {
      if (!(error instanceof CoreplanError)) throw error;
      assert.ok(stderr.includes(error.message), `${name}: ${command[0]}: ${error.message}\n${stderr}`);
      return false;
    }
  });
  return results.length > 0;
}

test("the builds agree on the examples of every rule", () => {
  for (const { name, examples } of explain().rules) {
    for (const { files, settings } of examples) {
      const texts = Object.fromEntries(files.map((file) => [file.name, file.text]));
      assert.ok(agree(name, texts, ".", settings), name);
    }
  }
});

const zones = readdirSync(join(conformance, "world/upstreams")).map((file) => `world/upstreams/${file}`);
const world = Object.fromEntries(["world/cluster.yaml", "world/resolv.conf", ...zones].map((it) => [it, read(it)]));
const inWorld = {
  cluster: ["world/cluster.yaml"],
  resolv_conf: "world/resolv.conf",
  upstream: Object.fromEntries(zones.map((path) => [path.match(/([^/]*)\.zone$/)[1], path])),
  mount: { "/etc/coredns": "own" },
  server: "10.244.0.2",
  closed_world: true,
  rendered: true,
};

for (const file of readdirSync(join(conformance, "cases"))) {
  test(`the builds agree on ${file}`, () => {
    const lines = read(`cases/${file}`).trim().split("\n");
    for (const [at, line] of lines.filter((_, at) => at % every === 0).entries()) {
      const { id, files, env = {}, queries = [] } = JSON.parse(line);
      const own = Object.fromEntries(Object.entries(files).map(([name, text]) => [`own/${name}`, text]));
      const settings = { ...inWorld, env, coredns: releases[at % releases.length] };
      const questions = queries.map(({ name, type, client }) => ({ name, type, client }));
      assert.ok(agree(id, { ...world, ...own }, "own/Corefile", settings, questions), id);
    }
  });
}
