// Decides which states of a text that is being typed must stay in the history.
import type { Workspace } from "./workspace";

/** Fewer characters than this are a typing slip, and not worth a version. */
const SMALLEST_LOSS = 4;

/** What the editor has done to a file. */
export interface Edit {
  text: string;
  /** Whether nothing of the earlier text is left, as after pasting over all of it. */
  replacesAll: boolean;
}

/** The one change that turns `before` into `after` and keeps what they share at each end. */
export function changeBetween(before: string, after: string): { from: number; to: number; insert: string } {
  const shortest = Math.min(before.length, after.length);
  let head = 0;
  while (head < shortest && before[head] === after[head]) head++;
  let tail = 0;
  while (head + tail < shortest && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  return { from: head, to: before.length - tail, insert: after.slice(head, after.length - tail) };
}

/** Follows a run of deletions, since Backspace takes a line away one character at a time. */
export class Deletions {
  private run?: { start: Workspace; removed: number };

  /** If this edit makes the run a loss, the workspace as it was before the run. */
  follow(workspace: Workspace, before: string, { text, replacesAll }: Edit): Workspace | undefined {
    const { from, to, insert } = changeBetween(before, text);
    const gone = (replacesAll ? before : before.slice(from, to)).trim().length;
    const { start, removed: earlier } = this.run ?? { start: workspace, removed: 0 };
    const removed = earlier + gone;
    this.run = insert ? undefined : { start, removed };
    // Typing over a selection is no slip, however short the selection is.
    const isLoss = removed >= SMALLEST_LOSS || (gone > 0 && insert !== "");
    return isLoss && earlier < SMALLEST_LOSS ? start : undefined;
  }

  end(): void {
    this.run = undefined;
  }
}
