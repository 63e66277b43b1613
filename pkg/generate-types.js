// `cargo xtask generate` runs this. It reads JSON Schema definitions on standard input, and prints them as TypeScript.
import { json } from "node:stream/consumers";
import { compile } from "json-schema-to-typescript";

const { definitions } = await json(process.stdin);
const anyOf = Object.keys(definitions).map((name) => ({ $ref: `#/definitions/${name}` }));
const types = await compile({ definitions, anyOf, description: "Any of the types in this file." }, "AnyType", {
  additionalProperties: false,
  bannerComment: "// Written by `cargo xtask generate`, from the Rust types.",
  style: { printWidth: 120 },
});
process.stdout.write(types);
