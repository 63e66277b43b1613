// Keeps every workspace, with its history.
//
// A browser tab only ever writes versions of its own, so no tab can overwrite another's text. If two tabs change one
// workspace, the later one goes on in a copy. Versions that the database refuses stay in the queue, where the list and
// the history still show them, and are tried again.
import { nanoid } from "nanoid";
import type { Workspace } from "../state/workspace";
import {
  deleteWorkspace,
  type Entry,
  type Moment,
  readEntries,
  readHistory,
  readVersion,
  type Version,
  writeVersion,
} from "./database";
import { type Track, writeJournal } from "./journal";

const RETRY_MILLISECONDS = 2000;

/** Each stamp starts with the id of the page load that wrote it. */
const PAGE_LOAD = nanoid();

function authorOf(stamp: string | undefined): string | undefined {
  return stamp?.split(" ")[0];
}

/** Whether the page load that wrote the track's last version has stored a later one since. */
export function isBehind(track: Track, { stamp }: Entry): boolean {
  return authorOf(stamp) === authorOf(track.stamps.at(-1)) && !track.stamps.includes(stamp);
}

export type Listed = Pick<Entry, "id" | "name" | "at">;

/** A track that is not stored until it has a version. */
export function newTrack(name: string, workspace: Workspace): Track {
  return { id: nanoid(), name, stamps: [], workspace, unsaved: [] };
}

export async function storedTrack({ id, name, stamp, head }: Entry): Promise<Track> {
  return { id, name, stamps: [stamp], workspace: await readVersion(id, head), unsaved: [] };
}

export function hasVersions(track: Track): boolean {
  return track.stamps.length > 0;
}

export class Keeper {
  /** Whether the last write failed, so that some work is only in this tab. */
  isFailing = false;
  /** It is called when `isFailing` changes. */
  onStatus = () => {};
  /** It is called when a workspace has become a copy, since another tab changed the original. */
  onFork = (_copy: Track) => {};

  /** The open track's latest version, if this page load made it and may therefore overwrite it. */
  private draft?: Moment;
  private writing?: Promise<void>;
  private retry?: ReturnType<typeof setTimeout>;

  /** `others` are tracks with unsaved versions, besides the open one. */
  constructor(
    public open: Track,
    private others: Track[] = [],
  ) {
    this.persist();
  }

  private get tracks(): Track[] {
    return [this.open, ...this.others];
  }

  get hasDraft(): boolean {
    return this.draft !== undefined;
  }

  /** Adds `workspace` to the history as a new version. */
  append(workspace: Workspace, label: string): void {
    // Versions are sorted by time, so two must never have the same.
    const at = Math.max(Date.now(), (this.draft?.at ?? 0) + 1);
    this.draft = { id: nanoid(), at, label };
    this.amend(workspace);
  }

  /** Puts `workspace` in the place of the draft. Without a draft, only this tab remembers it. */
  amend(workspace: Workspace): void {
    const track = this.open;
    track.workspace = workspace;
    if (this.draft) {
      this.draft.at = Math.max(Date.now(), this.draft.at);
      const version: Version = { ...this.draft, stamp: `${PAGE_LOAD} ${nanoid()}`, workspace };
      track.unsaved = [...track.unsaved.filter(({ id }) => id !== version.id), version];
      track.stamps.push(version.stamp);
    }
    this.persist();
  }

  switchTo(track: Track): void {
    this.others = this.tracks.filter((other) => other !== track && other.unsaved.length > 0);
    this.open = track;
    this.draft = undefined;
    this.persist();
  }

  /** The workspaces, the latest first. The open one is among them even if it is not stored. */
  async list(): Promise<Listed[]> {
    const entries: Listed[] = await readEntries().catch(() => []);
    const byId = new Map(entries.map((entry) => [entry.id, entry]));
    for (const { id, name, unsaved } of this.tracks) {
      byId.set(id, { id, name, at: unsaved.at(-1)?.at ?? byId.get(id)?.at ?? Date.now() });
    }
    return [...byId.values()].sort(latestFirst);
  }

  async track(id: string): Promise<Track> {
    const own = this.tracks.find((track) => track.id === id);
    if (own) return own;
    const entry = (await readEntries()).find((entry) => entry.id === id);
    if (!entry) throw new Error("it has been deleted");
    return storedTrack(entry);
  }

  /** The open workspace's versions, the latest first. */
  async history(): Promise<Moment[]> {
    const unsaved = this.open.unsaved;
    const moments = await readHistory(this.open.id).catch(() => []);
    const byId = new Map([...moments, ...unsaved].map((moment) => [moment.id, moment]));
    return [...byId.values()].sort(latestFirst);
  }

  async version(id: string): Promise<Workspace> {
    return this.open.unsaved.find((version) => version.id === id)?.workspace ?? readVersion(this.open.id, id);
  }

  /** Deletes a workspace other than the open one, with its history. */
  async delete(id: string): Promise<void> {
    await this.writing;
    this.others = this.others.filter((track) => track.id !== id);
    await deleteWorkspace(id);
    this.persist();
  }

  /** Whether the database has everything, once the writes that are under way have ended. */
  async isSaved(): Promise<boolean> {
    await this.writing;
    return !this.isFailing;
  }

  private persist(): void {
    this.note();
    this.writing ??= this.flush().finally(() => {
      this.writing = undefined;
      if (!this.isFailing && this.tracks.some((track) => track.unsaved.length > 0)) this.persist();
    });
  }

  private note(): void {
    writeJournal({ openId: this.open.id, tracks: this.tracks });
  }

  private async flush(): Promise<void> {
    clearTimeout(this.retry);
    // One workspace may be too large for the space that is left, and must not hold up the others.
    const results = await Promise.allSettled(this.tracks.map((track) => this.write(track)));
    const isFailing = results.some((result) => result.status === "rejected");
    if (isFailing) this.retry = setTimeout(() => this.persist(), RETRY_MILLISECONDS);
    this.others = this.others.filter((track) => track.unsaved.length > 0);
    this.note();
    if (isFailing !== this.isFailing) {
      this.isFailing = isFailing;
      this.onStatus();
    }
  }

  private async write(track: Track): Promise<void> {
    for (let version = track.unsaved[0]; version; version = track.unsaved[0]) {
      if ((await writeVersion(track, version)) === "conflict") {
        track.id = nanoid();
        track.name = `${track.name} (copy)`;
        this.note();
        this.onFork(track);
        continue;
      }
      // If the draft was amended meanwhile, its newer text stays in the queue.
      const { stamp } = version;
      track.unsaved = track.unsaved.filter((other) => other.stamp !== stamp);
      track.stamps = track.stamps.slice(track.stamps.indexOf(stamp));
    }
  }
}

function latestFirst(a: { at: number }, b: { at: number }): number {
  return b.at - a.at;
}
