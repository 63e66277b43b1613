// The open workspace, and the ways to change it.
import type { Location } from "coreplan";
import { createContext } from "preact";
import { useContext, useEffect, useRef, useState } from "preact/hooks";
import { FIRST_EXAMPLE } from "../examples";
import { fromFragment } from "./link";
import { loadSaved, save } from "./saved";
import { parseWorkspace, type Workspace } from "./workspace";

export interface Notice {
  text: string;
  isProblem?: boolean;
  /** The workspace that "Undo" brings back. */
  undo?: Workspace;
}

export interface Opening {
  workspace: Workspace;
  notice?: Notice;
}

type Change = Partial<Workspace> | ((latest: Workspace) => Partial<Workspace>);

export interface Session extends Opening {
  /** The place that the editor should select. */
  shown?: Location;
  /** With `undoable`, a notice of that text offers to undo the change. */
  update(change: Change, undoable?: string): void;
  notify(notice?: Notice): void;
  show(location?: Location): void;
}

async function openLink(current: Workspace, isUsers: boolean): Promise<Opening> {
  const linked = await fromFragment(location.hash);
  if (typeof linked === "string") return { workspace: current, notice: { text: linked, isProblem: true } };
  const replaces = isUsers && JSON.stringify(linked) !== JSON.stringify(current);
  return { workspace: linked, notice: replaces ? { text: "The link replaced your work.", undo: current } : undefined };
}

/** The link's workspace, or else the saved one, or else the first example. */
export async function firstOpening(): Promise<Opening> {
  const saved = loadSaved();
  const workspace = saved ?? parseWorkspace(FIRST_EXAMPLE);
  return location.hash ? openLink(workspace, saved !== undefined) : { workspace };
}

export function useNewSession(opening: Opening): Session {
  const [workspace, setWorkspace] = useState(opening.workspace);
  const [notice, notify] = useState(opening.notice);
  const [shown, setShown] = useState<Location>();
  // Changes that follow a job must start from what has been typed meanwhile.
  const latest = useRef(workspace);
  const hasWarned = useRef(false);

  useEffect(() => {
    addEventListener("hashchange", async () => {
      if (!location.hash) return;
      const opened = await openLink(latest.current, true);
      latest.current = opened.workspace;
      setWorkspace(opened.workspace);
      notify(opened.notice);
    });
  }, []);

  function update(change: Change, undoable?: string): void {
    const before = latest.current;
    latest.current = { ...before, ...(typeof change === "function" ? change(before) : change) };
    setWorkspace(latest.current);
    const after = latest.current;
    // Once a file has changed again, an earlier "Undo" would take that change with it.
    const isStale = (it?: Notice) => it?.undo && JSON.stringify(before.files) !== JSON.stringify(after.files);
    notify((it) => (undoable ? { text: undoable, undo: before } : isStale(it) ? undefined : it));
    // A reload must bring back the edits, not the link.
    if (location.hash) history.replaceState(null, "", location.pathname + location.search);
    if (!save(latest.current) && !hasWarned.current) {
      hasWarned.current = true;
      notify({ text: "The browser cannot store this work, so a reload will lose it.", isProblem: true });
    }
  }

  function show(place?: Location): void {
    if (place) update({ active: place.file });
    setShown(place);
  }

  return { workspace, notice, shown, update, notify, show };
}

export const SessionContext = createContext<Session | undefined>(undefined);

export function useSession(): Session {
  const session = useContext(SessionContext);
  if (!session) throw new Error("there is no session outside the app");
  return session;
}
