// The open workspace, and the ways to change it.
import type { FileChange, Location } from "coreplan";
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import { EXAMPLES } from "../examples";
import type { Track } from "../storage/journal";
import { hasVersions, type Keeper, newTrack } from "../storage/keeper";
import { canApply, nameAfterPaste, withChanges, withFileChanged } from "./files";
import { fromFragment } from "./link";
import { Deletions, type Edit } from "./typing";
import type { Workspace } from "./workspace";

/** Typing in one file stays in one version for this long. */
const TYPING_MILLISECONDS = 60_000;

export interface Notice {
  text: string;
  isProblem?: boolean;
  action?: { title: string; run(): void };
}

export type Change = Partial<Workspace> | ((latest: Workspace) => Partial<Workspace>);

export class Session {
  notice?: Notice;
  /** The editor takes the focus when this is set, and selects the place if there is one. */
  wanted?: { place?: Location };
  /** It counts the changes of workspace, after each of which the views start afresh. */
  openings = 0;
  /** It is called after any change. */
  onChange = () => {};

  /** The typing that the latest version holds. */
  private typing?: { fileId: string; since: number };
  private deletions = new Deletions();
  /** The last workspace with work in it that was open before this one. */
  private previous?: Track;

  constructor(readonly keeper: Keeper) {
    keeper.onStatus = () => this.onChange();
    keeper.onFork = ({ name }) =>
      this.notify({ text: `Another browser tab has changed this workspace, so your work goes on in “${name}”.` });
  }

  get workspace(): Workspace {
    return this.keeper.open.workspace;
  }

  /** Changes a choice, such as the view or the question. Files change through `act` and `type`. */
  update = (change: Change): void => {
    const fields = this.fieldsOf(change);
    const next = { ...this.workspace, ...fields };
    // A tab that only looks around must not make a version, which could split the workspace in two.
    const isLooking = Object.keys(fields).every((field) => field === "view" || field === "active");
    this.deletions.end();
    if (this.keeper.hasDraft || isLooking) this.keeper.amend(next);
    else this.append(next, "Changed a setting");
    this.changed();
  };

  /** Changes the files in one step, which the history calls `label`. */
  act = (label: string, change: Change): void => {
    this.deletions.end();
    this.append({ ...this.workspace, ...this.fieldsOf(change) }, label);
    this.withdrawOffer();
    this.changed();
  };

  /** Like `act`, with a notice that offers to undo the step. Undoing brings back the notice of the step before. */
  actWithUndo = (label: string, change: Change): void => {
    const { workspace: before, notice: earlier } = this;
    this.act(label, change);
    const undo = () => {
      this.act(`Undid: ${label}`, before);
      this.notify(earlier?.action && earlier);
    };
    this.notify({ text: `${label}.`, action: { title: "Undo", run: undo } });
  };

  /** Applies what the engine worked out, unless the text has been edited since. */
  apply = (label: string, changes: FileChange[], also: Partial<Workspace> = {}): void => {
    if (!canApply(this.workspace, changes)) {
      this.notify({ text: "The text changed meanwhile, so nothing was applied. Try again.", isProblem: true });
      return;
    }
    this.actWithUndo(label, { ...also, ...withChanges({ ...this.workspace, ...also }, changes) });
    this.focusEditor();
  };

  /** Takes an edit from the editor. */
  type = (fileId: string, edit: Edit): void => {
    const { text, replacesAll } = edit;
    const file = this.workspace.files.find(({ id }) => id === fileId);
    if (!file) return;
    const name = replacesAll ? nameAfterPaste(this.workspace, file, text) : file.name;
    const edited = withFileChanged(this.workspace, fileId, { name, text, isExample: file.isExample && !replacesAll });
    const next = { ...this.workspace, ...edited, active: name };
    const { open } = this.keeper;
    // Text that is pasted over an example is the user's own, and must not be listed under the example's title.
    if (replacesAll && EXAMPLES.some(({ title }) => title === open.name)) open.name = "My work";

    const beforeLoss = this.deletions.follow(this.workspace, file.text, edit);
    const isSameTyping = this.typing?.fileId === fileId && Date.now() - this.typing.since < TYPING_MILLISECONDS;
    if (isSameTyping && !beforeLoss) {
      this.keeper.amend(next);
    } else {
      // The draft has already lost the first characters of the run, so it gets them back before it is closed.
      if (isSameTyping && beforeLoss) this.keeper.amend(beforeLoss);
      this.append(next, `Edited ${file.name}`);
      this.typing = { fileId, since: Date.now() };
    }
    this.withdrawOffer();
    this.changed();
  };

  renameWorkspace = (name: string): void => {
    this.keeper.open.name = name;
    // A name shows that the work is meant to last. Some browsers ask the user about this, so it is not done sooner.
    navigator.storage?.persist().catch(() => {});
    this.act(`Named the workspace “${name}”`, {});
  };

  /** Opens a new workspace. Without `origin`, which starts its history, it is only stored once it is changed. */
  openNew = (name: string, workspace: Workspace, origin?: string): void => {
    this.open(newTrack(name, workspace));
    if (origin) this.keeper.append(workspace, origin);
    const { previous } = this;
    if (!previous) return;
    this.notify({
      text: `“${name}” is a new workspace. Your earlier work is kept.`,
      action: { title: `Back to “${previous.name}”`, run: () => this.open(previous) },
    });
  };

  open = (track: Track): void => {
    if (hasVersions(this.keeper.open)) this.previous = this.keeper.open;
    this.keeper.switchTo(track);
    this.typing = undefined;
    this.deletions.end();
    this.notice = undefined;
    this.openings++;
    this.changed();
  };

  /** Opens the link in the address bar, if there is one. */
  openLink = async (): Promise<void> => {
    if (!location.hash) return;
    const linked = await fromFragment(location.hash);
    if (typeof linked === "string") this.notify({ text: linked, isProblem: true });
    else this.openNew("Shared link", linked, "Opened from a link");
  };

  notify = (notice?: Notice): void => {
    this.notice = notice;
    this.onChange();
  };

  /** Selects a place in the editor. */
  show = (place: Location): void => {
    this.wanted = { place };
    this.update({ active: place.file });
  };

  focusEditor = (): void => {
    this.wanted = {};
    this.onChange();
  };

  private fieldsOf(change: Change): Partial<Workspace> {
    return typeof change === "function" ? change(this.workspace) : change;
  }

  private append(workspace: Workspace, label: string): void {
    if (!hasVersions(this.keeper.open)) this.keeper.append(this.workspace, "Opened");
    this.keeper.append(workspace, label);
    this.typing = undefined;
  }

  /** An offer is about the files as they were when it was made. Later, the history serves instead. */
  private withdrawOffer(): void {
    if (this.notice?.action) this.notice = undefined;
  }

  private changed(): void {
    // A reload must bring back the edits, and not open the link again.
    if (location.hash) history.replaceState(null, "", location.pathname + location.search);
    this.onChange();
  }
}

/** The session is one object that changes, so it is wrapped anew at each render to tell the components. */
export const SessionContext = createContext<{ session: Session } | undefined>(undefined);

export function useSession(): Session {
  const context = useContext(SessionContext);
  if (!context) throw new Error("there is no session outside the app");
  return context.session;
}
