// Opens files and folders from the disk.
import { count } from "../parts/Prose";
import { baseName, freeName, withFileChanged } from "../state/files";
import type { Session } from "../state/session";
import { newFile, parseWorkspace, type Workspace, withPlainLineEnds } from "../state/workspace";

/** The most bytes in a file that is opened. A ConfigMap holds 1 MiB. */
const LARGEST_FILE = 4 << 20;
const LARGEST_FOLDER = 8 << 20;
export const MOST_FILES = 1000;
/** These folders belong to tools, and can be huge. */
export const IGNORED_FOLDERS = [".git", ".terraform", "node_modules"];

/** A file on the disk, with its path below the folder that was opened. */
export interface Picked {
  path: string;
  file: Blob;
}

interface Opened {
  name: string;
  text: string;
}

/** The file's text, or else why it has none. */
async function readText(file: Blob): Promise<{ text: string } | { why: string }> {
  if (file.size > LARGEST_FILE) return { why: `is larger than ${LARGEST_FILE >> 20} MiB` };
  const text = await file.text().catch(() => undefined);
  if (text === undefined) return { why: "cannot be read" };
  return text.includes("\0") ? { why: "is not a file of UTF-8 text" } : { text: withPlainLineEnds(text) };
}

/** Opens files in tabs, or none if one cannot be read. A tab that has other text is never replaced unasked. */
export async function openFiles(chosen: File[], session: Session): Promise<void> {
  const opened: Opened[] = [];
  for (const file of chosen) {
    const result = await readText(file);
    if ("why" in result) {
      return session.notify({ text: `Nothing was opened, since ${file.name} ${result.why}.`, isProblem: true });
    }
    opened.push({ name: file.name, text: result.text });
  }
  const [first] = opened;
  if (!first) return;

  const before = session.workspace;
  const clashes = opened.filter((file) => wouldLoseText(before, file));
  const what = opened.length > 1 ? count(opened.length, "file") : first.name;
  session.actWithUndo(`Opened ${what}`, withOpened(before, opened, "keep"));
  if (clashes.length === 0) return;
  const names = clashes.map(({ name }) => name).join(", ");
  const newNames = clashes.map(({ name }) => freeName(before.files, name)).join(", ");
  session.notify({
    text: `There is already a tab called ${names}, so the file was opened as ${newNames}.`,
    action: {
      title: "Replace the old tab",
      run: () => session.actWithUndo(`Replaced ${names}`, withOpened(before, opened, "replace")),
    },
  });
}

function wouldLoseText({ files }: Workspace, { name, text }: Opened): boolean {
  return files.some((file) => file.name === name && file.text.trim() && file.text !== text);
}

function withOpened(workspace: Workspace, opened: Opened[], onClash: "keep" | "replace"): Partial<Workspace> {
  let result = workspace;
  for (const { name, text } of opened) {
    const namesake = result.files.find((file) => file.name === name);
    if (namesake && (onClash === "replace" || !wouldLoseText(result, { name, text }))) {
      result = { ...result, ...withFileChanged(result, namesake.id, { text, isExample: false }), active: name };
    } else {
      const file = newFile({ name: freeName(result.files, name), text });
      result = { ...result, files: [...result.files, file], active: file.name };
    }
  }
  return { files: result.files, active: result.active };
}

/** Opens a folder as a new workspace, without the files that are not text. */
export async function openFolder(title: string, picked: Picked[], session: Session): Promise<void> {
  const refuse = (why: string) => session.notify({ text: `${title} was not opened, since ${why}.`, isProblem: true });
  if (picked.length > MOST_FILES) return refuse(`it has more than ${MOST_FILES} files`);

  const files: Opened[] = [];
  const leftOut: string[] = [];
  let size = 0;
  for (const { path, file } of picked.toSorted((a, b) => a.path.localeCompare(b.path))) {
    const result = await readText(file);
    if ("why" in result) {
      leftOut.push(`${path} ${result.why}`);
      continue;
    }
    size += file.size;
    if (size > LARGEST_FOLDER) return refuse(`it holds more than ${LARGEST_FOLDER >> 20} MiB of text`);
    files.push({ name: path, text: result.text });
  }
  if (files.length === 0) return refuse("it holds no text");

  const likeliest = files.find(({ name }) => /^(Corefile|values\.yaml)$/.test(baseName(name)));
  const draft = { files, isFolder: true, active: likeliest?.name, question: { name: "example.org" } };
  session.openNew(title, parseWorkspace(draft), `Opened the folder ${title}`);
  if (leftOut.length > 0) {
    const reasons = leftOut.slice(0, 3).join("; ");
    session.notify({ ...session.notice, text: `Left out ${count(leftOut.length, "file")}: ${reasons}.` });
  }
}

/** Opens what a chooser of folders gives, in which each path starts with the folder's name. */
export function openChosenFolder(chosen: File[], session: Session): Promise<void> {
  const picked = chosen.flatMap((file) => {
    const [, ...parts] = file.webkitRelativePath.split("/");
    return parts.some((part) => IGNORED_FOLDERS.includes(part)) ? [] : { path: parts.join("/"), file };
  });
  return openFolder(chosen[0]?.webkitRelativePath.split("/")[0] ?? "The folder", picked, session);
}
