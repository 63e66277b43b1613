import assert from "node:assert/strict";
import { test } from "node:test";
import { CoreplanError, Project, unifiedDiff } from "coreplan";

test("offsets index JavaScript's strings, past a byte order mark, CRLF and astral characters", () => {
  const Corefile = '\ufeff. { # 🌍🌍\r\n  log . "🌍" {\r\n    class error\r\n  }\r\n  cahce\r\n}\r\n';
  const project = new Project({ Corefile });
  const text = ({ from, to }) => Corefile.slice(from, to);
  const words = [".", "{", "# 🌍🌍", "log", ".", '"🌍"', "{", "class", "error", "}", "cahce", "}"];
  assert.deepEqual(project.highlight("Corefile").map(text), words);
  assert.equal(text(project.hover("Corefile", Corefile.indexOf("class"))), "class");
  assert.equal(text(project.complete("Corefile", Corefile.indexOf("hce"))), "cahce");
  const [finding] = project.check().findings;
  const [range, preset] = project.ranges([finding, { ...finding, file: "k3s base" }]);
  assert.deepEqual([text(range), preset], ["cahce", null]);
  assert.equal(project.hover("Corefile", 1e6), null);
});

test("a fix is applied to a copy of its finding, and only by the project that has it", () => {
  const project = new Project({ Corefile: ". {\n  cahce\n}\n" });
  const finding = structuredClone(project.check().findings[0]);
  assert.match(unifiedDiff(project.apply(finding)[0]), /^- {2}cahce\n\+ {2}cache$/m);
  assert.throws(() => new Project({ Corefile: ". {\n  log\n}\n" }).apply(finding), /no such fix/);
});

test("an argument of the wrong form is named", () => {
  const mistakes = [
    [() => new Project(), /`files` is not valid/],
    [() => new Project({ Corefile: 1 }), /`files` is not valid: Corefile: .*expected a string$/],
    [
      () => new Project({}, [], { platform: "k3s", env: null }),
      /`settings` is not valid: env: .*null, expected a map$/,
    ],
    [() => new Project({}, [], { platform: "k3s" }).query({ name: "a", client: "x" }), /client: invalid IP/],
    [() => new Project({}, [], { platform: "k3s" }).query("a.test"), /`question` is not valid: invalid type: string/],
    [() => new Project({}, [], { platfrom: "k3s" }), /`settings` is not valid: .*unknown field `platfrom`/],
    [() => new Project({}, [], { platform: "k3s" }).query({}), /missing field `name`/],
    [() => new Project({}, [], { platform: "k3s" }).query({ name: "a", qtype: "MX" }), /unknown field `qtype`/],
    [
      () => new Project({}, [], { platform: "k3s" }).diffTo({ coredns: "1.11.1" }),
      /`target` is not valid: invalid type/,
    ],
    [() => new Project({}, []).hover({}, 0), /`file` is not valid/],
  ];
  for (const [call, message] of mistakes) {
    assert.throws(call, (error) => error instanceof CoreplanError && message.test(error.message));
  }
});

test("an error has a kind and a place", () => {
  const files = { Corefile: ". {\n  log\n}\n", "coreplan.toml": "\nrendered = 1\n" };
  const location = { file: "coreplan.toml", line: 2, column: 12, end_line: 2, end_column: 13 };
  assert.throws(() => new Project(files), { kind: "invalid", location, refusal: false });
  assert.throws(() => new Project({}, ["Corefile"]), { kind: "not-found", location: null });
  assert.throws(() => new Project({ Corefile: ". {\n  cahce\n}\n" }).query({ name: "a" }), { kind: "refusal" });
});

test("a Map is read as an object, and a Set as an array", () => {
  const files = new Map([["Corefile", ". {\n  forward . {$UP}\n}\n"]]);
  const project = new Project(files, new Set(["Corefile"]), { env: new Map([["UP", "10.0.0.1"]]) });
  assert.deepEqual(project.query({ name: "a.test" }).forwarded[0].to, ["10.0.0.1:53"]);
});

const nested = (open, middle, close, depth) => open.repeat(depth) + middle + close.repeat(depth);
const block = (line) => ({ Corefile: `. {\n${line}\nwhoami\n}\n` });
const chain = (depth, link) => Array.from({ length: depth }, (_, at) => link(at)).join("\n");
const nestings = {
  braces: (depth) => block(nested("cache {\n", "", "}\n", depth)),
  "YAML lists": (depth) => ({
    "a.yaml": `kind: ConfigMap\ndata:\n  Corefile: . {}\nx: ${nested("[", "", "]", depth)}`,
  }),
  "Terraform lists": (depth) => ({ "a.tf": `locals {\n Corefile = "coredns"\n x = ${nested("[", "", "]", depth)}\n}` }),
  "regular expressions": (depth) => block(`rewrite name regex ${nested("(", "a", ")", depth)} b`),
  expressions: (depth) => block(`view a {\nexpr ${nested("(", "true", ")", depth)}\n}`),
  templates: (depth) =>
    block(`template IN A {\nanswer "${nested("{{if 1}}", "a. 1 IN A 10.0.0.1", "{{end}}", depth)}"\n}`),
  imports: (depth) => ({
    Corefile: `(s0) {\nwhoami\n}\n${chain(depth, (at) => `(s${at + 1}) {\nimport s${at}\n}`)}\n. {\nimport s${depth}\n}`,
  }),
};

/** A trap, such as a stack overflow, is no CoreplanError. */
function verdict(files) {
  try {
    const project = new Project(files, Object.keys(files));
    const { findings } = project.check();
    if (findings.every((it) => it.severity === "warning")) project.query({ name: "a" });
    return findings.some((it) => it.severity !== "warning") ? "reported" : "read";
  } catch (error) {
    assert.ok(error instanceof CoreplanError, error);
    return "refused";
  }
}

for (const [name, files] of Object.entries(nestings)) {
  test(`${name} nested past the limit are turned down, and no depth overflows the stack`, () => {
    for (const depth of [30, 48, 62, 98, 500]) verdict(files(depth));
    assert.notEqual(verdict(files(50_000)), "read");
    assert.equal(verdict(block("log")), "read");
  });
}

test("a query that re-enters the server for ever ends", () => {
  const project = new Project(block('template IN A {\nanswer "{{.Name}} 1 IN CNAME {{.Name}}"\n}'));
  assert.ok(project.query({ name: "a.test" }).trace.some((step) => step.depth > 1));
});
