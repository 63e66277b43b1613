// The workspaces and their versions, in IndexedDB. Every function rejects if the browser refuses it.
//
// A version names the texts of its files by key, so that a keystroke writes one file, and a long history of a large
// workspace stays small.
import { type DBSchema, type IDBPDatabase, openDB } from "idb";
import { type File, parseWorkspace, type Workspace } from "../state/workspace";

/** A workspace in the list. */
export interface Entry {
  id: string;
  name: string;
  /** When it last changed, in milliseconds since 1970. */
  at: number;
  /** The id of its latest version. */
  head: string;
  /** It differs after each write, so a browser tab can tell that another has written. */
  stamp: string;
}

/** A line of a workspace's history. */
export interface Moment {
  id: string;
  at: number;
  /** What happened, such as "Closed Corefile". */
  label: string;
}

export interface Version extends Moment {
  stamp: string;
  workspace: Workspace;
}

/** The ids of the workspace, of the version that wrote the text, and of the file. */
type TextKey = [string, string, string];

interface StoredVersion extends Moment {
  workspace: Omit<Workspace, "files">;
  files: (Omit<File, "text"> & { textKey: TextKey })[];
}

interface Schema extends DBSchema {
  entries: { key: string; value: Entry };
  versions: { key: [string, string]; value: StoredVersion };
  texts: { key: TextKey; value: string };
  /** Each value of version 1's storage key that has become a workspace. */
  imported: { key: string; value: true };
}

/** What a browser tab knows of the workspace that it writes. */
export interface Writer {
  id: string;
  name: string;
  /** The stamps that this tab has read or may have written, oldest first. */
  stamps: string[];
}

const STORES = ["entries", "versions", "texts"] as const;

/** The texts of each writer's last version, by the file's id. */
const lastTexts = new WeakMap<Writer, Map<string, { text: string; textKey: TextKey }>>();

let connection: Promise<IDBPDatabase<Schema>> | undefined;

async function database(): Promise<IDBPDatabase<Schema>> {
  connection ??= openDB<Schema>("coreplan", 1, {
    upgrade(created) {
      for (const store of [...STORES, "imported"] as const) created.createObjectStore(store);
    },
    terminated() {
      connection = undefined;
    },
  });
  try {
    return await connection;
  } catch (error) {
    connection = undefined;
    throw error;
  }
}

/** The keys that start with a workspace's id. An array sorts after every string. */
function keysOf(id: string): IDBKeyRange {
  return IDBKeyRange.bound([id], [id, []]);
}

export async function readEntries(): Promise<Entry[]> {
  return (await database()).getAll("entries");
}

export async function readHistory(id: string): Promise<Moment[]> {
  return (await database()).getAll("versions", keysOf(id));
}

export async function readVersion(id: string, versionId: string): Promise<Workspace> {
  const transaction = (await database()).transaction(STORES);
  const version = await transaction.objectStore("versions").get([id, versionId]);
  const texts = transaction.objectStore("texts");
  const files = version?.files.map(async (file) => ({ ...file, text: await texts.get(file.textKey) }));
  return parseWorkspace({ ...version?.workspace, files: files && (await Promise.all(files)) });
}

/** Makes `version` the workspace's latest, all at once. It writes nothing if another browser tab has written since. */
export async function writeVersion(writer: Writer, version: Version): Promise<"written" | "conflict"> {
  const { id, name } = writer;
  const transaction = (await database()).transaction(STORES, "readwrite");

  async function put(): Promise<"written" | "conflict"> {
    const entry = await transaction.objectStore("entries").get(id);
    if (entry && !writer.stamps.includes(entry.stamp)) return "conflict";
    // A workspace that is new, or that another tab has deleted, has no texts to share.
    const earlier = entry ? lastTexts.get(writer) : undefined;
    const requests: Promise<unknown>[] = [];
    const { files: whole, ...workspace } = version.workspace;
    const files = whole.map(({ text, ...file }) => {
      const last = earlier?.get(file.id);
      const textKey: TextKey = last?.text === text ? last.textKey : [id, version.id, file.id];
      if (last?.text !== text) requests.push(transaction.objectStore("texts").put(text, textKey));
      texts.set(file.id, { text, textKey });
      return { ...file, textKey };
    });
    const { at, label, stamp } = version;
    const stored = { id: version.id, at, label, workspace, files };
    requests.push(transaction.objectStore("versions").put(stored, [id, version.id]));
    requests.push(transaction.objectStore("entries").put({ id, name, at, head: version.id, stamp }, id));
    await Promise.all(requests);
    return "written";
  }

  const texts = new Map<string, { text: string; textKey: TextKey }>();
  const [result] = await Promise.all([put(), transaction.done]);
  lastTexts.set(writer, texts);
  return result;
}

export async function deleteWorkspace(id: string): Promise<void> {
  const transaction = (await database()).transaction(STORES, "readwrite");
  await Promise.all([
    transaction.objectStore("entries").delete(id),
    transaction.objectStore("versions").delete(keysOf(id)),
    transaction.objectStore("texts").delete(keysOf(id)),
    transaction.done,
  ]);
}

export async function wasImported(saved: string): Promise<boolean> {
  return (await (await database()).get("imported", saved)) ?? false;
}

export async function markImported(saved: string): Promise<void> {
  await (await database()).put("imported", true, saved);
}
