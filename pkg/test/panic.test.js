// A panic leaves the module unfit for further calls, so this test has a file, and so a process, of its own.
import assert from "node:assert/strict";
import { test } from "node:test";
import { CoreplanError } from "coreplan";
import { provokePanic } from "../wasm/coreplan.js";

test("a panic throws its message and its place in the source", (context) => {
  const logged = context.mock.method(console, "error", () => {});
  assert.throws(
    () => provokePanic("the index is out of range"),
    (error) => {
      assert.match(error.message, /bug in coreplan.*lib\.rs:\d+.*the index is out of range/s);
      return !(error instanceof CoreplanError);
    },
  );
  assert.match(logged.mock.calls[0].arguments[0], /the index is out of range/);
});
