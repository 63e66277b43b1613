import type { MaybeLocation } from "./common.js";
import type { Answer } from "./query.js";

export interface DiffOptions {
  /** Zones in which changes are intended. */
  expect?: string[];
  /** The names of the only configurations to compare. */
  select?: string[];
}

export interface Diff {
  /** The configurations that are on both sides. */
  configurations: { name: string; coredns_before: string; coredns_after: string }[];
  /** The names of those that only one side has. */
  added: string[];
  removed: string[];
  /** The gravest first. */
  changes: Difference[];
  /** Edits to which no change of answer was traced. */
  settings: Aside[];
  /** Whether every kind of query whose reply differs is among the changes. */
  complete: boolean;
  /** What could hide a change. */
  gaps: Aside[];
  assumptions: string[];
}

/** From the gravest to the mildest. */
export type ChangeClass = "broken" | "lost" | "rerouted" | "changed" | "gained" | "ttl";

/** The queries whose replies change in one way, for one cause. */
export interface Difference {
  configurations: string[];
  class: ChangeClass;
  /** Whether all its names lie in the expected zones. */
  expected: boolean;
  /** The first of the names that were seen to change. `*.ZONE` stands for those that nothing treats apart. */
  names: string[];
  name_count: number;
  types: string[];
  /** One line, such as "/etc/resolv.conf → 10.0.0.53". */
  summary: string;
  /** Located in the old files if the line was removed, and otherwise in the new. */
  cause: MaybeLocation & { text: string; notes: string[] };
  /** A query that shows it. Null, like the replies, only where the class is "broken". */
  witness: { name: string; type: string; client: string; server: string } | null;
  before: Answer | null;
  after: Answer | null;
}

export type Aside = MaybeLocation & { configurations: string[]; text: string };
