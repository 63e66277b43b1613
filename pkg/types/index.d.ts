/// <reference lib="esnext.disposable" />
export { explain, Project, supported, test, unifiedDiff } from "../wasm/coreplan.js";
export type * from "./check.js";
export type * from "./common.js";
export type * from "./diff.js";
export type * from "./edit.js";
export type * from "./help.js";
export type * from "./query.js";

/** Loads the engine. In a browser it must finish before any other call; in Node it is not needed. */
export function init(options?: {
  /** By default, the file that is shipped beside the package's script. */
  module_or_path: string | URL | Response | BufferSource | WebAssembly.Module;
}): Promise<unknown>;

/** Why a job could not be done. A Corefile that is merely wrong gives findings instead. */
export class CoreplanError extends Error {
  private constructor();
  /** The way out. */
  readonly help: string | null;
  /** Whether the input was understood and the answer is no: an edit was refused, or the server would not start. */
  readonly refusal: boolean;
}
