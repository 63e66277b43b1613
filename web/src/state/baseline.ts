// The old side of a diff.
import type { FileChange } from "coreplan";
import type { Inputs, Reading } from "../engine/inputs";
import { BASELINE_FOLDER, freeName, OUTER_BASELINE, OUTER_BASELINE_FOLDER } from "./files";
import { type Draft, newFile, type Workspace } from "./workspace";

export interface Sides {
  before: Inputs;
  after: Inputs;
}

/** Whether the old side is what an example left behind, though the new side is no longer that example's. */
export function isLeftover({ files }: Workspace, { uses }: Reading): boolean {
  const used = (use: string) => files.filter((file) => uses[file.name] === use);
  return used("baseline").some((file) => file.isExample) && used("configuration").some((file) => !file.isExample);
}

/** The two sides as `coreplan diff OLD NEW` takes them: a side of several files is its folder. */
export function sidesOf({ inputs, oldPaths }: Reading, oldRelease: string): Sides {
  const settings = { ...inputs.settings, coredns: oldRelease || inputs.settings.coredns };
  const before = { ...inputs, paths: oldPaths, settings };
  if (!oldPaths.every((path) => `${path}/`.startsWith(OUTER_BASELINE_FOLDER))) return { before, after: inputs };
  return {
    before: oldPaths.length > 1 ? { ...before, paths: [OUTER_BASELINE] } : before,
    after: inputs.paths.length > 1 ? { ...inputs, paths: ["."] } : inputs,
  };
}

/** Copies of the configuration and of the files that it reads from its folder, with `changes` made to them. */
export function copiesOf({ files }: Workspace, { uses, shared }: Reading, changes: FileChange[] = []): Draft["files"] {
  const own = files.filter(({ name }) => {
    const isPart = uses[name] === "configuration" || uses[name] === "support" || uses[name] === "searched";
    return isPart && !shared.includes(name);
  });
  return own.map(({ name, text }) => ({ name, text: changes.find(({ file }) => file === name)?.after ?? text }));
}

/** Keeps the present text, on the present release, as the old side. */
export function withPresentAsBaseline(workspace: Workspace, reading: Reading): Partial<Workspace> {
  const copies = copiesOf(workspace, reading);
  return { ...withBaseline(workspace, reading, copies), diff: { from: workspace.coredns, to: "" } };
}

/** Puts `drafts` in the place of the old side. */
export function withBaseline(workspace: Workspace, reading: Reading, drafts: Draft["files"]): Partial<Workspace> {
  const isSeveral = reading.inputs.paths.length > 1 || reading.inputs.paths.includes(".");
  const folder = isSeveral ? OUTER_BASELINE_FOLDER : BASELINE_FOLDER;
  const files = workspace.files.filter((file) => reading.uses[file.name] !== "baseline");
  for (const draft of drafts) files.push(newFile({ ...draft, name: freeName(files, folder + draft.name) }));
  return { files };
}
