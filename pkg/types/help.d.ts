import type { Location, Range, Settings, Severity } from "./common.js";

export interface ExplainOptions {
  /** The release whose plugins are described; by default, the newest. */
  coredns?: string;
}

export type Explanation =
  | ({ kind: "rule" } & RuleHelp)
  | ({ kind: "plugin" } & PluginHelp)
  | { kind: "list"; coredns: string; rules: RuleHelp[]; plugins: PluginHelp[] };

export interface RuleHelp {
  name: string;
  /** That of most of its findings. */
  severity: Severity;
  summary: string;
  explanation: string;
  /** Files on which it fires, each with the lines that get a finding. */
  examples: { files: { name: string; text: string; lines: number[] }[]; settings: Settings }[];
  cure: string;
}

export interface PluginHelp {
  name: string;
  summary: string;
  usage: string;
  /** The releases that have it, such as "from 1.8.0". */
  releases: string;
  /** The release that the fields below describe: the one asked for, or else the nearest that has the plugin. */
  coredns: string;
  /** Why that is not the release asked for. */
  absence: string | null;
  /** Its place in the execution order, from 1, and its neighbours there. */
  position: number;
  after: string | null;
  before: string | null;
  /** What a second use in one block does. */
  repeat: string;
  options: { usage: string; summary: string; releases: string; caveat: string | null }[];
  /** Oldest first. */
  history: { releases: string; summary: string }[];
}

export type WordKind =
  "comment" | "key" | "plugin" | "option" | "keyword" | "number" | "string" | "variable" | "brace" | "argument";

export interface Highlight extends Range, Omit<Location, "file"> {
  kind: WordKind;
}

/** The manual of one plugin or option, located at the word that it is about. Backticks mark code. */
export interface Hover extends Range, Location {
  usage: string;
  summary: string;
  notes: string[];
}

/** Located at the word that a choice replaces. */
export interface Completions extends Range, Location {
  /** All that fits this place. The editor narrows them by what has been typed. */
  items: { word: string; kind: WordKind; usage: string; summary: string; deprecated: boolean }[];
}
