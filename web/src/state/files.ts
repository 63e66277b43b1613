import type { FileChange } from "coreplan";
import type { File, Role, Workspace } from "./workspace";

export const BASELINE_FOLDER = "before/";

export function named(files: File[], role: Role): string[] {
  return files.filter((file) => file.role === role).map((file) => file.name);
}

export function activeFile({ files, active }: Workspace): File | undefined {
  return files.find((file) => file.name === active) ?? files[0];
}

/** Whether there is nothing to work on yet. Without a file, a platform gives its stock Corefile. */
export function isBlank({ files, platform }: Workspace): boolean {
  const own = files.filter((file) => file.role === "configuration");
  return own.length > 0 ? own.every((file) => !file.text.trim()) : !platform;
}

export function guessRole(name: string, text: string): Role {
  if (name.endsWith(".overlay")) return "overlay";
  if (/^db\.(?!ya?ml$|json$)|hosts$|\.(db|zone|override|server)$|^coreplan\.toml$/i.test(name)) return "support";
  const kinds = Array.from(text.matchAll(/\bkind"?: *"?(\w+)/g), (match) => match[1] ?? "");
  const has = (pattern: RegExp) => kinds.some((kind) => pattern.test(kind));
  return has(/^(Service|EndpointSlice|Pod|Namespace)$/) && !has(/^(ConfigMap|Deployment|DaemonSet)$/)
    ? "cluster"
    : "configuration";
}

/** Each of `added` takes the place of the file of its name, and the last is opened. */
export function withFiles({ files }: Workspace, added: File[]): Partial<Workspace> {
  const byName = new Map([...files, ...added].map((file) => [file.name, file]));
  return { files: [...byName.values()], active: added.at(-1)?.name ?? "" };
}

/** A new file, under a name that is still free. */
export function withNewFile(workspace: Workspace, file: File): Partial<Workspace> {
  let name = file.name;
  for (let number = 2; workspace.files.some((it) => it.name === name); number++) name = `${number}-${file.name}`;
  return withFiles(workspace, [{ ...file, name }]);
}

/** A change to text that has since been edited is left out. */
export function withChanges({ files }: Workspace, changes: FileChange[]): Partial<Workspace> {
  const change = (file: File) => changes.find((it) => it.file === file.name && it.before === file.text);
  return { files: files.map((file) => ({ ...file, text: change(file)?.after ?? file.text })) };
}

/** Copies the configuration, and the files that it may read, as the old side of a diff. */
export function withBaseline({ files }: Workspace): Partial<Workspace> {
  const copies = files
    .filter((file) => file.role === "configuration" || file.role === "support")
    .map(
      ({ name, text, role }): File => ({
        name: BASELINE_FOLDER + name,
        text,
        role: role === "support" ? role : "baseline",
      }),
    )
    .filter((copy) => !copy.name.startsWith(BASELINE_FOLDER.repeat(2)));
  const kept = files.filter((file) => file.role !== "baseline" && !copies.some((copy) => copy.name === file.name));
  return { files: [...kept, ...copies] };
}
