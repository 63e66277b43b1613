import type { Inputs } from "../engine/inputs";

/** What a job on these inputs works on, in words. */
export function subjectOf({ paths, settings }: Inputs): string {
  if (paths.length === 0) return `the stock Corefile of ${settings.platform}`;
  return settings.select?.[0] ?? paths.map((path) => (path === "." ? "this folder" : path)).join(", ");
}
