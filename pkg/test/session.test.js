import assert from "node:assert/strict";
import { test } from "node:test";
import { Project, Session } from "coreplan";

const Corefile = ". {\n  cache 30 {\n    serve_stale 1h verify\n  }\n  forward . 10.0.0.53\n}\n";
const start = () => new Session(new Project({ Corefile }, ["Corefile"], { coredns: "1.14.7" }));
const records = { upstream: "10.0.0.53", records: ["db.corp.test. 60 IN A 10.1.0.5"] };
const outage = { upstream: "10.0.0.53", state: "drops" };
const question = { name: "db.corp.test" };

test("a session keeps its cache and its clock from one call to the next", () => {
  const session = start();
  session.apply(records);
  assert.equal(session.ask(question).cache, "miss");
  session.apply(outage);
  session.advance(90);
  const { cache, waited, answer } = session.ask(question);
  assert.deepEqual([cache, waited, answer, session.now()], ["stale", 4, ["db.corp.test. 0 IN A 10.1.0.5"], 94]);
});

test("a timeline gives one reply for each question", () => {
  const steps = [records, question, outage, question].map((step, at) => ({ ...step, at }));
  const replies = start().play(steps);
  assert.deepEqual(
    replies.map((reply) => reply.cache),
    ["miss", "hit"],
  );
  assert.throws(() => start().play([question]), /needs `at`/);
  assert.throws(() => start().advance(-1), /not negative/);
});
