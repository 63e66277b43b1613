// The story that the outage view tells: a query fills the cache, upstreams fail, and the same query comes again.
import type { Question, Timed } from "coreplan";

/** The upstreams fail this many seconds after the first query. */
export const FAILURE_AT = 1;

export interface Rehearsal {
  question: Question;
  failing: string[];
  /** How they fail, such as `drops`. */
  state: string;
}

/** The lines of `coreplan query --batch`, for a second query after `at` seconds. */
export function timeline({ question, failing, state }: Rehearsal, at: number): Timed[] {
  const failures = failing.map((upstream) => ({ at: FAILURE_AT, upstream, state }));
  return [{ at: 0, ...question }, ...failures, { at, ...question }];
}
