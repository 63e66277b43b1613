// Finds the work with which the page opens.
import { nanoid } from "nanoid";
import { FIRST_EXAMPLE } from "../examples";
import { fromVersion1 } from "../state/version1";
import { parseWorkspace, type Workspace } from "../state/workspace";
import { markImported, readEntries, wasImported } from "./database";
import { readJournal, type Track } from "./journal";
import { isBehind, Keeper, newTrack, storedTrack } from "./keeper";
import { stored } from "./local";

/** Version 1 kept one workspace here. It is only read, so that a playground of that version still finds it. */
const VERSION_1_KEY = "coreplan.workspace.v1";

/** Opens this tab's own work, or else the latest workspace, or else the first example. */
export async function startKeeper(): Promise<Keeper> {
  const journal = readJournal();
  const tracks = journal?.tracks ?? [];
  // A duplicated tab has a copy of the journal, and must not write over the versions of the original.
  for (const version of tracks.flatMap((track) => track.unsaved)) version.id = nanoid();

  const own = tracks.find((track) => track.id === journal?.openId);
  if (own) return new Keeper(await caughtUp(own).catch(() => own), tracks.toSpliced(tracks.indexOf(own), 1));

  const latest = await latestStored(journal?.openId).catch(() => undefined);
  const keeper = new Keeper(latest ?? newTrack(FIRST_EXAMPLE.title, parseWorkspace(FIRST_EXAMPLE.workspace)));
  await importVersion1(keeper);
  return keeper;
}

/** Browsers save session storage lazily, so after a crash the journal may be older than the database. */
async function caughtUp(track: Track): Promise<Track> {
  const entry = (await readEntries()).find(({ id }) => id === track.id);
  return entry && isBehind(track, entry) ? storedTrack(entry) : track;
}

async function latestStored(preferredId: string | undefined): Promise<Track | undefined> {
  const entries = (await readEntries()).sort((a, b) => b.at - a.at);
  const entry = entries.find(({ id }) => id === preferredId) ?? entries[0];
  return entry && storedTrack(entry);
}

/** Opens what version 1 saved as a new workspace, unless that has been done before. */
async function importVersion1(keeper: Keeper): Promise<void> {
  const saved = stored("localStorage", VERSION_1_KEY);
  if (!saved || (await wasImported(saved).catch(() => false))) return;
  const workspace = readVersion1(saved);
  keeper.switchTo(newTrack("Earlier work", workspace));
  keeper.append(workspace, "Saved by an earlier playground");
  // If this fails, the only harm is a second copy at the next visit.
  if (await keeper.isSaved()) await markImported(saved).catch(() => {});
}

function readVersion1(saved: string): Workspace {
  try {
    return fromVersion1(JSON.parse(saved));
  } catch {
    // The user can still copy their text out of it.
    return parseWorkspace({ files: [{ name: "damaged-work.txt", text: saved, role: "support" }] });
  }
}
