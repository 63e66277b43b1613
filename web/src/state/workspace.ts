// All that the user has typed or chosen. Links and saved work hold this form, so a new field needs a default, and any
// other change needs a new version and a migration.
import { nanoid } from "nanoid";
import * as v from "valibot";

export const VERSION = 2;
export const VIEWS = ["query", "outage", "policies", "merge", "migrate", "diff"] as const;
export const FORMS = ["", "corefile", "configmap", "patch", "eks", "coredns-custom"] as const;

/** What a file is for. With `auto`, its name and content decide. */
export const ROLES = [
  "auto",
  "configuration",
  "cluster",
  "values",
  "overlay",
  "baseline",
  "support",
  "tests",
  "log",
] as const;

const text = v.optional(v.string(), "");
const flag = v.optional(v.boolean(), false);

const file = v.object({
  /** The editor's history belongs to this, so that it follows a file through a rename. */
  id: v.optional(v.string(), () => nanoid()),
  name: v.pipe(v.string(), v.nonEmpty()),
  // The editor has one kind of line end, and offsets must agree with it.
  text: v.pipe(v.string(), v.transform(withPlainLineEnds)),
  role: v.optional(v.picklist(ROLES), "auto"),
  /** Whether it came with an example, and has not been replaced as a whole since. */
  isExample: flag,
});

/** A plugin that the image has, or the value of a variable or a placeholder. */
const declaration = v.object({
  kind: v.picklist(["plugin", "variable", "placeholder"]),
  name: v.string(),
  value: text,
});

const question = v.object({
  name: text,
  type: v.optional(v.string(), "A"),
  namespace: text,
  client: text,
  server: text,
  tcp: flag,
});

const outage = v.object({
  /** The upstreams that fail. */
  failing: v.optional(v.array(v.string()), []),
  state: v.optional(v.string(), "drops"),
  /** When the client asks again, in seconds after its first query. */
  at: v.optional(v.pipe(v.number(), v.minValue(1)), 1),
});

const schema = v.object({
  files: v.pipe(
    v.array(file),
    v.check((files) => areDistinct(files.map(({ name }) => name)) && areDistinct(files.map(({ id }) => id))),
  ),
  /** Whether the files are searched as a folder is, instead of being named one by one. */
  isFolder: flag,
  /** The name of the file in the editor. */
  active: text,
  platform: text,
  kubernetes: text,
  coredns: text,
  declarations: v.optional(v.array(declaration), []),
  /** The name of the configuration that is asked, where there are several. */
  select: text,
  view: v.optional(v.picklist(VIEWS), "query"),
  question: v.optional(question, {}),
  outage: v.optional(outage, {}),
  merge: v.optional(v.object({ emit: v.optional(v.picklist(FORMS), ""), remove: flag, onStock: flag }), {}),
  migrate: v.optional(v.object({ from: text, to: text, defaults: flag }), {}),
  /** `from` is the old side's release. With `to`, the same text is compared on another release. */
  diff: v.optional(v.object({ from: text, to: text }), {}),
});

export type Workspace = v.InferOutput<typeof schema>;
export type Draft = v.InferInput<typeof schema>;
export type File = Workspace["files"][number];
export type Role = File["role"];
export type Declaration = Workspace["declarations"][number];

function areDistinct(values: string[]): boolean {
  return new Set(values).size === values.length;
}

export function withPlainLineEnds(text: string): string {
  return text.replace(/\r\n?/g, "\n");
}

export function newFile(draft: Draft["files"][number]): File {
  return v.parse(file, draft);
}

/** Fills in the defaults. It throws if `data` is no workspace. */
export function parseWorkspace(data: unknown): Workspace {
  return v.parse(schema, data);
}
