// Takes the files and folders that are dropped on the page.
import { useEffect, useState } from "preact/hooks";
import type { Session } from "../state/session";
import { IGNORED_FOLDERS, MOST_FILES, openFiles, openFolder, type Picked } from "./openFiles";

/** Adds the files at or below `entry` to `picked`, and stops soon after there are too many. */
async function collect(entry: FileSystemEntry, picked: Picked[]): Promise<void> {
  if (picked.length > MOST_FILES || IGNORED_FOLDERS.includes(entry.name)) return;
  if (entry.isFile) {
    const file = await new Promise<File>((resolve, reject) => (entry as FileSystemFileEntry).file(resolve, reject));
    picked.push({ path: entry.fullPath.slice("/".length), file });
    return;
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  for (;;) {
    // The browser lists a folder in batches, and ends with an empty one.
    const batch = await new Promise<FileSystemEntry[]>((resolve, reject) => reader.readEntries(resolve, reject));
    if (batch.length === 0) return;
    for (const child of batch) await collect(child, picked);
  }
}

async function openDropped(transfer: DataTransfer, session: Session): Promise<void> {
  const entries = [...transfer.items].flatMap((item) => item.webkitGetAsEntry() ?? []);
  const folder = entries.find((entry) => entry.isDirectory);
  if (!folder) return openFiles([...transfer.files], session);

  const picked: Picked[] = [];
  try {
    for (const entry of entries) await collect(entry, picked);
  } catch {
    return session.notify({ text: `The browser could not read all of ${folder.name}.`, isProblem: true });
  }
  // One folder becomes the working folder. Several things stand side by side in it.
  const prefix = entries.length === 1 ? `${folder.name}/` : "";
  const inside = picked.map(({ path, file }) => ({ path: path.slice(prefix.length), file }));
  return openFolder(folder.name, inside, session);
}

/** Whether files are being dragged over the page. */
export function useDrop(session: Session): boolean {
  const [isDragging, setDragging] = useState(false);

  useEffect(() => {
    function handle(event: DragEvent): void {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      setDragging(event.type === "dragover");
      if (event.type === "drop") openDropped(event.dataTransfer, session);
    }
    const controller = new AbortController();
    for (const type of ["dragover", "dragleave", "drop"] as const) {
      addEventListener(type, handle, { signal: controller.signal });
    }
    return () => controller.abort();
  }, [session]);

  return isDragging;
}
