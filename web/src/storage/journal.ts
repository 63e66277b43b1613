// This browser tab's own state, in its session storage.
//
// It is written before the database is, and at once, so it survives a reload or a crash that cuts a write short. It
// also lets each tab come back to its own work, whatever other tabs have done meanwhile.
import { parseWorkspace, VERSION, type Workspace } from "../state/workspace";
import type { Version, Writer } from "./database";
import { store, stored } from "./local";

const KEY = `coreplan.journal.v${VERSION}`;

/** A workspace that this tab has open, or has yet to finish writing. */
export interface Track extends Writer {
  workspace: Workspace;
  /** The versions that the database does not have yet, oldest first. */
  unsaved: Version[];
}

export interface Journal {
  openId: string;
  /** It is empty if the tracks did not fit. */
  tracks: Track[];
}

export function writeJournal(journal: Journal): void {
  if (store("sessionStorage", KEY, JSON.stringify(journal))) return;
  // An older journal must not stay, since a reload would go back to it.
  store("sessionStorage", KEY, JSON.stringify({ ...journal, tracks: [] }));
}

export function readJournal(): Journal | undefined {
  try {
    const journal: Journal = JSON.parse(stored("sessionStorage", KEY) ?? "");
    for (const holder of journal.tracks.flatMap((track) => [track, ...track.unsaved])) {
      holder.workspace = parseWorkspace(holder.workspace);
    }
    return journal;
  } catch {
    return undefined;
  }
}
