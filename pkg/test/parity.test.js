// The package gives the command line's JSON, and its types describe that JSON exactly.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { CoreplanError, explain, Project, test as runTests, supported } from "coreplan";
import { coreplan, folderOf, packageRoot, withoutTexts } from "./support.js";

const example = (name) => readFileSync(join(packageRoot, "../examples/k3s", name), "utf8");
const files = {
  "custom.yaml": example("coredns-custom.yaml"),
  "cluster.yaml": example("cluster.yaml"),
  "nas.overlay": example("nas.overlay"),
  "old/Corefile": "\ufeff.:53 { # 🌍\r\n  proxy . 10.0.0.53\r\n      cache 30\r\n}\r\n",
  "a/Corefile": ". {\n  hosts {\n    10.0.0.9 nas.lan\n  }\n  forward . 10.0.0.53\n}\n",
  "b/Corefile": ". {\n  log\n  forward . 10.0.0.54\n}\n",
  "b/coreplan-test.yaml": "tests:\n  - name: example.org\n    rcode: NXDOMAIN\n",
};
const open = (path, settings) => new Project(files, [path], settings);
const k3s = () => open("custom.yaml", { platform: "k3s", cluster: ["cluster.yaml"] });
const onK3s = "--platform k3s --cluster cluster.yaml";
const cli = (command) => coreplan(folderOf(files), command.split(" "));

const whatIsLeft = ({ changes: _changes, fixed: _fixed, ...report }) => report;

const jobs = [
  ["Report", `check custom.yaml ${onK3s}`, () => k3s().check()],
  ["Report", "check old/Corefile", () => open("old/Corefile").check()],
  ["Report", "check .", () => new Project(files).check()],
  ["Report", "check a/Corefile --fix", () => whatIsLeft(open("a/Corefile").fix())],
  ["Answer", `query a.dev.example.test -f custom.yaml ${onK3s}`, () => k3s().query({ name: "a.dev.example.test" })],
  [
    "Answer",
    `query traefik -f custom.yaml --namespace kube-system ${onK3s}`,
    () => k3s().query({ name: "traefik", namespace: "kube-system" }),
  ],
  [
    "Merged",
    "merge --platform eks --overlay nas.overlay --emit eks",
    () => new Project(files, [], { platform: "eks" }).merge({ overlays: ["nas.overlay"], emit: "eks" }),
  ],
  [
    "{ configurations: T.Rendered[] }",
    `render custom.yaml --order execution ${onK3s}`,
    () => ({ configurations: k3s().render("execution") }),
  ],
  ["Migrated", "migrate old/Corefile --to 1.12.1", () => open("old/Corefile").migrate({ to: "1.12.1" })],
  ["Formatted", "fmt old/Corefile --check", () => open("old/Corefile").format()],
  ["Diff", "diff a/Corefile b/Corefile", () => open("a/Corefile").diff(open("b/Corefile"))],
  [
    "Diff",
    "diff old/Corefile --coredns 1.3.1 --to 1.12.1",
    () => open("old/Corefile", { coredns: "1.3.1" }).diffTo("1.12.1"),
  ],
  ["Listing", "list .", () => new Project(files).list()],
  ["TestReport", "test b", () => runTests(files, ["b"])],
  ["Explanation", "explain forward --coredns 1.9.4", () => explain("forward", { coredns: "1.9.4" })],
  ["Explanation", "explain shadowed-backend", () => explain("shadowed-backend")],
];

for (const [, command, job] of jobs) {
  test(command, () => {
    const { stdout, stderr } = cli(`${command} --format json`);
    assert.notEqual(stdout, "", stderr);
    assert.deepEqual(withoutTexts(job()), withoutTexts(JSON.parse(stdout)));
  });
}

test("an error has the command line's words, and is a refusal where that exits with 1", () => {
  const failures = [
    ["query a.test -f old/Corefile", () => open("old/Corefile").query({ name: "a.test" })],
    ["check a/Corefile --platform k4s", () => open("a/Corefile", { platform: "k4s" })],
  ];
  for (const [command, job] of failures) {
    const { status, stderr } = cli(command);
    assert.throws(job, (error) => {
      assert.ok(error instanceof CoreplanError);
      assert.ok(stderr.includes(error.message) && stderr.includes(error.help), stderr);
      return error.refusal === (status === 1);
    });
  }
});

test("the types have each field of the results, and no other", () => {
  const results = [
    ...jobs.map(([type, , job]) => [type, job()]),
    ["Fixed", open("a/Corefile").fix()],
    ["Supported", supported()],
    ["Chain[]", k3s().chains()],
    ["Highlight[]", k3s().highlight("custom.yaml")],
    ["Hover", open("b/Corefile").hover("b/Corefile", 7)],
    ["Completions", open("b/Corefile").complete("b/Corefile", 7)],
  ];
  const lines = results.map(([type, it]) => `(${JSON.stringify(it)}) satisfies ${type.replace(/^\w/, "T.$&")};`);
  const types = JSON.stringify(join(packageRoot, "types/index.js"));
  const cwd = folderOf({ "results.mts": [`import type * as T from ${types};`, ...lines].join("\n") });
  const tsc = join(packageRoot, "node_modules/.bin/tsc");
  const run = spawnSync(tsc, ["--strict", "--noEmit", "--module", "nodenext", "results.mts"], {
    cwd,
    encoding: "utf8",
  });
  assert.equal(run.status, 0, run.stdout);
});
