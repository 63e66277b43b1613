// All that the user has typed or chosen. Links and saved work hold this form, so a new field needs a default, and any
// other change needs a new version.
import * as v from "valibot";

export const VERSION = 1;
export const VIEWS = ["query", "merge", "migrate", "diff"] as const;
export const ROLES = ["configuration", "cluster", "overlay", "baseline", "support"] as const;
export const FORMS = ["", "corefile", "configmap", "patch", "eks", "coredns-custom"] as const;
/** The most bytes in a file that is opened. A ConfigMap holds 1 MiB. */
export const LARGEST_FILE = 4 << 20;

const text = v.optional(v.string(), "");
const flag = v.optional(v.boolean(), false);

const file = v.object({
  name: v.pipe(v.string(), v.nonEmpty()),
  // The editor has one kind of line end, and offsets must agree with it.
  text: v.pipe(v.string(), v.transform(withPlainLineEnds)),
  role: v.picklist(ROLES),
});

const schema = v.object({
  files: v.pipe(
    v.array(file),
    v.check((files) => new Set(files.map((it) => it.name)).size === files.length),
  ),
  active: text,
  platform: text,
  kubernetes: text,
  coredns: text,
  select: text,
  view: v.optional(v.picklist(VIEWS), "query"),
  question: v.optional(
    v.object({ name: text, type: v.optional(v.string(), "A"), namespace: text, client: text, server: text, tcp: flag }),
    {},
  ),
  merge: v.optional(v.object({ emit: v.optional(v.picklist(FORMS), ""), remove: flag }), {}),
  migrate: v.optional(v.object({ to: text, defaults: flag }), {}),
  diff: v.optional(v.object({ to: text }), {}),
});

export type Workspace = v.InferOutput<typeof schema>;
export type Draft = v.InferInput<typeof schema>;
export type File = Workspace["files"][number];
export type Role = File["role"];

export function withPlainLineEnds(text: string): string {
  return text.replace(/\r\n?/g, "\n");
}

/** Fills in the defaults. It throws if `data` is no workspace. */
export function parseWorkspace(data: unknown): Workspace {
  return v.parse(schema, data);
}
