import type { FileChange, Location, Severity } from "./common.js";
import type { Answer, Question } from "./query.js";

export interface Report {
  configurations: Summary[];
  /** In the order of their places. */
  findings: Finding[];
  /** How many findings were left out since the base of a comparison has them too. */
  in_base: number;
}

/** One configuration, and how it was read. */
interface Configuration extends Location {
  name: string;
  /** The kind of file that holds it. */
  carrier: string;
  coredns: string;
  /** Why that release. */
  coredns_reason: string;
  /** Several, where a `coredns-custom` may be meant for each that reads one. */
  platforms: string[];
}

export interface Summary extends Configuration {
  /** Whether the Corefile loads. A later crash or a failing probe is an error with "yes". */
  starts: "yes" | "no" | "unknown";
  assumptions: string[];
}

export interface Finding extends Location {
  rule: string;
  severity: Severity;
  message: string;
  /** The names of the configurations that have it. */
  configurations: string[];
  /** Other places that take part. */
  labels: (Location & { message: string })[];
  notes: string[];
  help: string | null;
  /** A query that shows it. */
  witness: Question | null;
  /** An edit that is known to remove it. */
  fix: { title: string; safety: Safety } | null;
}

/** `safe`: every query that got an answer gets the same one. `unsafe`: it changes answers, or guesses. */
export type Safety = "safe" | "unsafe";

/** As a report, it holds what is left. */
export interface Fixed extends Report {
  changes: FileChange[];
  fixed: Finding[];
}

export interface Listing {
  configurations: (Configuration & { settings_file: string | null })[];
  /** The files that were opened and are no configuration. */
  skipped: { file: string; why: string }[];
}

export interface TestReport {
  /** One for each test on each configuration. */
  results: TestResult[];
  /** The server blocks and rules that no test reached. */
  unreached: (Location & { what: string })[];
}

export interface TestResult extends Location {
  title: string;
  configuration: string;
  /** Each expectation that does not hold. The test passes if there is none. */
  failures: string[];
  /** Null if CoreDNS would not start. */
  reply: Answer | null;
}
