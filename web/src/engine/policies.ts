// Adds a policy to a file of tests. It runs in the worker.
import { isSeq, parseDocument } from "yaml";

/** The text with one more test, and with its comments. It is undefined if the text is no file of tests. */
export function withPolicy(text: string, policy: Record<string, unknown>): string | undefined {
  const document = parseDocument(text.trim() ? text : "tests:\n");
  const tests = document.get("tests");
  if (document.errors.length > 0 || !document.has("tests")) return undefined;
  if (isSeq(tests)) tests.add(document.createNode(policy));
  else if (tests === undefined || tests === null) document.set("tests", document.createNode([policy]));
  else return undefined;
  return document.toString({ lineWidth: 0 });
}
