// Changes to a workspace's files.
import type { FileChange } from "coreplan";
import { type Draft, type File, newFile, type Workspace } from "./workspace";

/** The folder of an old side that is one file. */
export const BASELINE_FOLDER = "before/";
/** An old side of several files is compared with the whole working folder, so it must stand outside that. */
export const OUTER_BASELINE = "../before";
export const OUTER_BASELINE_FOLDER = `${OUTER_BASELINE}/`;

export function activeFile({ files, active }: Workspace): File | undefined {
  return files.find((file) => file.name === active) ?? files[0];
}

export function baseName(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

/** Whether a file can have this name in a folder on a disk. */
export function isFileName(name: string): boolean {
  const inside = name.startsWith(OUTER_BASELINE_FOLDER) ? name.slice(OUTER_BASELINE_FOLDER.length) : name;
  return inside.split("/").every((part) => !["", ".", "..", "-"].includes(part));
}

/** `wanted` itself if no file has that name, and otherwise with a number before its ending. */
export function freeName(files: File[], wanted: string): string {
  let name = wanted;
  for (let number = 2; files.some((file) => file.name === name); number++) {
    name = wanted.replace(/(\.[^./]+)?$/, `-${number}$1`);
  }
  return name;
}

const TERRAFORM_BLOCK = /^(resource|data|module|variable|provider) "[^\n]*\{ *$/m;

/** The name for a file that `text` has been pasted over. Terraform is only read from a file with its ending. */
export function nameAfterPaste({ files }: Workspace, { name }: File, text: string): string {
  const lacksEnding = TERRAFORM_BLOCK.test(text) && !/\.(tf|tofu|hcl|nomad)$/.test(name);
  return lacksEnding ? freeName(files, `${name.slice(0, -baseName(name).length)}main.tf`) : name;
}

/** Adds a file under a name that is still free, and opens it. */
export function withNewFile({ files }: Workspace, draft: Draft["files"][number]): Partial<Workspace> {
  const file = newFile({ ...draft, name: freeName(files, draft.name) });
  return { files: [...files, file], active: file.name };
}

export function withFileChanged({ files }: Workspace, id: string, change: Partial<File>): Partial<Workspace> {
  return { files: files.map((file) => (file.id === id ? { ...file, ...change } : file)) };
}

/** Closes a file, and opens its neighbour. */
export function withoutFile({ files }: Workspace, id: string): Partial<Workspace> {
  const at = files.findIndex((file) => file.id === id);
  const neighbour = files[at + 1] ?? files[at - 1];
  return { files: files.filter((file) => file.id !== id), active: neighbour?.name ?? "" };
}

/** Whether each file still has the text for which its change was worked out. */
export function canApply({ files }: Workspace, changes: FileChange[]): boolean {
  return changes.every((change) => files.some((file) => file.name === change.file && file.text === change.before));
}

export function withChanges({ files }: Workspace, changes: FileChange[]): Partial<Workspace> {
  const texts = new Map(changes.map((change) => [change.file, change.after]));
  return {
    files: files.map((file) => ({ ...file, text: texts.get(file.name) ?? file.text })),
    active: changes[0]?.file ?? "",
  };
}
