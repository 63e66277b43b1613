import type { Location, MaybeLocation } from "./common.js";

/** A query of class IN, with recursion desired and EDNS, that meets a cold cache. */
export interface Question {
  name: string;
  /** By default, "A". */
  type?: string;
  /** The address that asks; by default, some pod's. */
  client?: string;
  /** Where it is sent, as `IP`, `IP:PORT` or `:PORT`. */
  server?: string;
  tcp?: boolean;
  /** Asks as a pod in this namespace does, along its search list. */
  namespace?: string;
  /** Asks as this pod, `NAMESPACE/NAME`, does. */
  pod?: string;
}

export interface Answer {
  name: string;
  type: string;
  /** `forwarded` and `unknown`: it depends on an upstream, or on something else, that was not supplied. */
  outcome: "answered" | "forwarded" | "dropped" | "unknown";
  /** Only where it is answered. */
  rcode: string | null;
  authoritative: boolean;
  recursion_available: boolean;
  truncated: boolean;
  /** The reply's question, as `NAME TYPE`. */
  question: string | null;
  /** Records, as zone-file text. */
  answer: string[];
  authority: string[];
  additional: string[];
  /** Records of the answer whose data is not known offline, as `OWNER TTL IN TYPE ?`. */
  unverified: string[];
  /** Questions sent to other servers, each with every upstream that could be chosen. */
  forwarded: { to: string[]; name: string; type: string }[];
  /** The keys of the server block that took it. */
  block: string | null;
  trace: Step[];
  assumptions: string[];
  /** The longest that a `cache` on its way keeps it, in seconds. */
  cached_for: number | null;
  /** Why some clients will not use the reply. */
  rejected?: string;
  /** For a question from a pod, the names that it tries. The other fields are then those of glibc's last reply. */
  lookup?: Lookup;
  /** Why it is unknown or dropped. */
  reason?: string;
}

export type Step = MaybeLocation & {
  /** A plugin's name, or "server". */
  plugin: string;
  action: Action;
  text: string;
  /** How many times the query has re-entered the server to get here. */
  depth: number;
};

/** `rewrote` changes the query on its way down, and `altered` the reply on its way back. */
export type Action =
  "entered" | "skipped" | "passed" | "rewrote" | "altered" | "answered" | "forwarded" | "failed" | "unknown";

export interface Lookup {
  /** Such as "pod shop/web". */
  client: string;
  search: string[];
  ndots: number;
  /** Why the pod does not ask the cluster's DNS at all. */
  bypass?: string;
  /** The reply to each name that either library tries. */
  attempts: Answer[];
  glibc: Walk;
  musl: Walk;
}

/** One library's way along the search list. */
export interface Walk {
  tried: string[];
  ending: "resolved" | "not_found" | "failed" | "forwarded" | "unknown";
  text: string;
}

/** A server block, located as is the step of a trace that enters it. */
export interface Chain extends Location {
  configuration: string;
  block: string;
  /** In execution order. */
  plugins: Link[];
}

export interface Link extends Location {
  plugin: string;
  /** A setting sees no query, an observer changes no reply, a filter changes or stops them, and a backend answers. */
  role: "setting" | "observer" | "filter" | "backend";
}
