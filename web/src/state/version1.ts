// Migrates the links and the saved work of version 1.
import { BASELINE_FOLDER, OUTER_BASELINE_FOLDER } from "./files";
import { type File, parseWorkspace, type Workspace } from "./workspace";

/**
 * Version 2 has all the fields of version 1, with the same meanings. But an old side of several files, which version 1
 * kept in `before/`, now stands outside the working folder. It throws if `data` is no workspace.
 */
export function fromVersion1(data: unknown): Workspace {
  const workspace = parseWorkspace(data);
  const baselines = workspace.files.filter((file) => file.role === "baseline");
  if (baselines.length < 2 || !baselines.every((file) => file.name.startsWith(BASELINE_FOLDER))) return workspace;

  function nameOf({ name, role }: File): string {
    const isOldSide = name.startsWith(BASELINE_FOLDER) && (role === "baseline" || role === "support");
    return isOldSide ? OUTER_BASELINE_FOLDER + name.slice(BASELINE_FOLDER.length) : name;
  }

  const active = workspace.files.find((file) => file.name === workspace.active);
  const files = workspace.files.map((file) => ({ ...file, name: nameOf(file) }));
  return { ...workspace, files, active: active ? nameOf(active) : "" };
}
