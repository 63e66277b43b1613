import assert from "node:assert/strict";
import { test } from "node:test";
import { asMeant, fileKind, Project, stockCorefile } from "coreplan";

const forwardingTo = (upstream) => ({ Corefile: `. {\n  forward . ${upstream}\n}\n` });

test("a page can tell what files are, and what they lack", () => {
  const files = { "a.yaml": ". {\n  file /zones/db.a a.test\n}\n", broken: "apiVersion: [" };
  assert.equal(fileKind(files, "a.yaml"), "configuration");
  assert.throws(() => fileKind(files, "broken"), /invalid YAML/);
  const project = new Project(files, ["a.yaml"]);
  const zone = { kind: "file", path: "/zones/db.a" };
  assert.deepEqual(project.needs(), { read: ["a.yaml"], unsupplied: [zone] });
  assert.deepEqual(project.check().findings[0].supply, zone);
  assert.equal(project.stockChanges("k3s")[0].after, stockCorefile("k3s"));
});

test("a typed address is a reverse lookup, and a URL is refused", () => {
  assert.equal(asMeant({ name: "10.0.0.9", type: "PTR" }).name, "9.0.0.10.in-addr.arpa.");
  assert.throws(() => asMeant({ name: "https://a.test/" }), /is a URL/);
});

test("a query can meet an outage", () => {
  const project = new Project(forwardingTo("10.0.0.53")).during(["10.0.0.53=REFUSED"]);
  assert.equal(project.query({ name: "a.test" }).rcode, "REFUSED");
  assert.throws(() => project.during(["10.0.0.53=naps"]), /not a state/);
});

test("a query log gives a change its counts", () => {
  const [before, after] = ["10.0.0.1", "10.0.0.2"].map((upstream) => new Project(forwardingTo(upstream)));
  const line = '[INFO] 10.1.0.5:4021 - 7 "A IN a.test. udp 24 false 512" NOERROR qr,rd,ra 46 0.0001s\n';
  const [{ traffic }] = before.diff(after, {}, { log: line.repeat(3) }).changes;
  assert.deepEqual([traffic.queries, traffic.clients], [3, 1]);
  assert.throws(() => before.diff(after, {}, { log: "no query\n" }), { kind: "invalid" });
});
