import { guessRole, withFiles } from "../state/files";
import type { Session } from "../state/session";
import { LARGEST_FILE, withPlainLineEnds } from "../state/workspace";
import { count } from "./Prose";

/** Opens dropped or chosen files in tabs, or none if one cannot be read. */
export async function openFiles(chosen: File[], { update, notify }: Pick<Session, "update" | "notify">): Promise<void> {
  const files = [];
  for (const file of chosen) {
    const refuse = (why: string) => notify({ text: `Nothing was opened, since ${file.name} ${why}.`, isProblem: true });
    if (file.size > LARGEST_FILE) return refuse(`is larger than ${LARGEST_FILE >> 20} MiB`);
    const text = await file.text().then(withPlainLineEnds, () => "\0");
    if (text.includes("\0")) return refuse("is not a file of UTF-8 text");
    files.push({ name: file.name, text, role: guessRole(file.name, text) });
  }
  const opened = files;
  if (opened.length > 0) update((workspace) => withFiles(workspace, opened), `Opened ${count(opened.length, "file")}.`);
}
