import { strToU8, zipSync } from "fflate";
import { isFileName, OUTER_BASELINE_FOLDER } from "../state/files";
import type { File } from "../state/workspace";

/** The folder of the archive in which the commands that the page shows are run. */
const WORKING_FOLDER = "coreplan/";

function pathInArchive(name: string): string {
  // A link can hold any name, and none may lead out of the archive when it is unpacked.
  if (!isFileName(name) || name.includes("\\")) return WORKING_FOLDER + encodeURIComponent(name).replaceAll(".", "%2E");
  return name.startsWith(OUTER_BASELINE_FOLDER) ? name.slice("../".length) : WORKING_FOLDER + name;
}

/** Saves the files as a zip archive. */
export function download(title: string, files: File[]): void {
  const archive = zipSync(Object.fromEntries(files.map((file) => [pathInArchive(file.name), strToU8(file.text)])));
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([archive.slice()], { type: "application/zip" }));
  link.download = `${title}.zip`;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
