/// <reference lib="esnext.disposable" />
import type * as Generated from "./generated.js";

export {
  asMeant,
  explain,
  fileKind,
  Project,
  Session,
  stockCorefile,
  supported,
  test,
  unifiedDiff,
} from "../wasm/coreplan.js";
export type * from "./generated.js";

/** Each file's text by its path. Paths have forward slashes and start at an imagined working folder. */
export type Files = Readonly<Record<string, string>>;

/** A question or an event of a timeline, with its time in seconds since the server started. */
export type Timed = (Generated.Question | Generated.Event) & { at: number };

/** The fields of a location, on a result that may have none. */
export type MaybeLocation = Partial<Generated.Location>;

/** Indices into a file's string, in UTF-16 code units. The end is exclusive. */
export interface Range {
  from: number;
  to: number;
}

// The package adds these indices to the results that an editor uses.
export interface Highlight extends Generated.Highlight, Range {}
export interface Hover extends Generated.Hover, Range {}
export interface Completions extends Generated.Completions, Range {}

/** Loads the engine. In a browser it must finish before any other call; in Node it is not needed. */
export function init(options?: {
  /** By default, the file that is shipped beside the package's script. */
  module_or_path: string | URL | Response | BufferSource | WebAssembly.Module;
}): Promise<unknown>;

/** Why a job could not be done. A Corefile that is merely wrong gives findings instead. */
export class CoreplanError extends Error {
  private constructor();
  /** What kind of failure it is. */
  readonly kind: Generated.ErrorKind;
  /** The place in the files that it is about, if it has one. */
  readonly location: Generated.Location | null;
  /** Advice on what to do about it. */
  readonly help: string | null;
  /** Whether the input was understood and the answer is no: an edit was refused, or the server would not start. */
  readonly refusal: boolean;
}
