// Written by `cargo xtask generate`, from the Rust types.

/**
 * Any of the types in this file.
 */
export type AnyType =
  | Action
  | Answer
  | AttemptResult
  | CacheUse
  | Cause
  | Chain
  | Chance
  | ChangeClass
  | Circumstances
  | Compared
  | Completion
  | Completions
  | Delivery
  | Diff
  | DiffOptions
  | Difference
  | Emit
  | Ending
  | ErrorKind
  | Event
  | Example
  | ExampleFile
  | ExplainOptions
  | Explanation
  | FileChange
  | FileKind
  | Finding
  | Fix
  | Fixed
  | FormatOptions
  | Formatted
  | Forwarded
  | Highlight
  | HistoryEntry
  | Hover
  | Label
  | Link
  | Listed
  | Listing
  | Location
  | LogTotals
  | Lookup
  | MergeOptions
  | Merged
  | MigrateOptions
  | Migrated
  | Migration
  | MigrationNote
  | NameCount
  | Needs
  | Note
  | OptionHelp
  | Order
  | Outcome
  | Outlives
  | Patience
  | PluginEffect
  | PluginHelp
  | PluginSettings
  | PluginZones
  | Proof
  | Question
  | Releases
  | Rendered
  | Report
  | Role
  | RuleHelp
  | Safety
  | Settings
  | Severity
  | Skipped
  | Starts
  | Step
  | Summary
  | Supply
  | Supported
  | TestReport
  | TestResult
  | Transport
  | Unformatted
  | Unreached
  | UpstreamAttempt
  | Verdict
  | Waiting
  | Walk
  | Weight
  | Witness
  | WordKind;
/**
 * What a plugin did with a query.
 */
export type Action =
  "entered" | "skipped" | "passed" | "rewrote" | "altered" | "answered" | "forwarded" | "failed" | "unknown";
/**
 * How a query ended.
 */
export type Outcome = "answered" | "forwarded" | "dropped" | "unknown";
/**
 * What the first `cache` on a query's way did.
 */
export type CacheUse = "miss" | "hit" | "stale";
/**
 * Whether a client still waits for a reply.
 */
export type Waiting = "waits" | "retried" | "gave_up";
/**
 * How a query is sent to an upstream.
 */
export type Transport = "udp" | "tcp" | "tls" | "https" | "quic" | "grpc";
/**
 * What came of one try at an upstream.
 */
export type AttemptResult = "replied" | "timed_out" | "refused" | "hung_up" | "down";
/**
 * How a lookup ends.
 */
export type Ending = "resolved" | "not_found" | "failed" | "forwarded" | "unknown";
/**
 * What a plugin does to the queries that pass it.
 */
export type Role = "setting" | "observer" | "filter" | "backend";
/**
 * From the gravest to the mildest.
 */
export type ChangeClass =
  "broken" | "unverified" | "unapplied" | "lost" | "rerouted" | "changed" | "resilience" | "gained" | "ttl";
/**
 * How a change reaches the server that is running.
 */
export type Delivery =
  | {
      by: "reload";
      /**
       * The most seconds from when the server's file changes, unless an argument of `reload` was not supplied.
       */
      within: number | null;
      /**
       * Whether the kubelet must first bring a ConfigMap to the pod, which by default takes up to about a minute more.
       */
      after_kubelet: boolean;
    }
  | {
      by: "timer";
    }
  | {
      by: "rollout";
    }
  | {
      by: "restart";
    };
/**
 * What a word in a Corefile is.
 */
export type WordKind =
  "comment" | "key" | "plugin" | "option" | "keyword" | "number" | "string" | "variable" | "brace" | "argument";
/**
 * A form in which a merged configuration can be given.
 */
export type Emit = "corefile" | "configmap" | "patch" | "eks" | "coredns-custom";
/**
 * What kind of failure an error is. Programs should decide by this, since the wording of messages may change.
 */
export type ErrorKind = "invalid" | "not-found" | "limit" | "refusal";
/**
 * The description of a rule, of a plugin, or of them all.
 */
export type Explanation =
  | (RuleHelp & {
      kind: "rule";
    })
  | (PluginHelp & {
      kind: "plugin";
    })
  | {
      kind: "list";
      /**
       * The release whose plugins are listed.
       */
      coredns: string;
      /**
       * The rules, in the order of their names.
       */
      rules: RuleHelp[];
      /**
       * The plugins, in execution order.
       */
      plugins: PluginHelp[];
    };
/**
 * How grave a finding is.
 */
export type Severity = "note" | "warning" | "error";
/**
 * What a file is to coreplan.
 */
export type FileKind = "configuration" | "fragment" | "cluster" | "other";
/**
 * What the user could supply, for a program that offers its own way to do so.
 */
export type Supply =
  | {
      kind: "file";
      /**
       * Its absolute path in the container.
       */
      path: string;
    }
  | {
      kind: "files";
      /**
       * The pattern, as an absolute path in the container.
       */
      pattern: string;
    }
  | {
      kind: "variable";
      /**
       * The variable's name.
       */
      name: string;
    }
  | {
      kind: "placeholder";
      /**
       * The placeholder's name.
       */
      name: string;
    }
  | {
      kind: "plugin";
      /**
       * The plugin's name.
       */
      name: string;
    };
/**
 * Whether a fix can change answers.
 */
export type Safety = "safe" | "unsafe";
/**
 * Whether the Corefile loads. A later crash or a failing probe is an error with `Yes`.
 */
export type Starts = "yes" | "no" | "unknown";
/**
 * The order of the plugins in each block.
 */
export type Order = "written" | "execution";
/**
 * What a plugin does with the queries in its zones.
 */
export type PluginEffect = "answers" | "retries" | "observes";
/**
 * Which words on a plugin's line are its zones.
 */
export type PluginZones = "arguments" | "first-argument";
/**
 * Whether a policy holds.
 */
export type Verdict = "proved" | "refuted" | "undecided";

/**
 * The reply to a question, and how it came about.
 */
export interface Answer {
  /**
   * The name that was asked, with its final dot.
   */
  name: string;
  /**
   * The record type that was asked for.
   */
  type: string;
  /**
   * Whether there is a reply, and whether it is known.
   */
  outcome: Outcome;
  /**
   * Only where the outcome is [`Outcome::Answered`].
   */
  rcode: string | null;
  /**
   * The reply's AA flag.
   */
  authoritative: boolean;
  /**
   * The reply's RA flag.
   */
  recursion_available: boolean;
  /**
   * The reply's TC flag.
   */
  truncated: boolean;
  /**
   * The reply's question, as `NAME TYPE`.
   */
  question: string | null;
  /**
   * Records, as zone-file text.
   *
   * Items: One record. It prints as a line of a zone file, such as `nas.lan. 3600 IN A 10.0.0.9`.
   */
  answer: string[];
  /**
   * The records of the authority section.
   *
   * Items: One record. It prints as a line of a zone file, such as `nas.lan. 3600 IN A 10.0.0.9`.
   */
  authority: string[];
  /**
   * The records of the additional section.
   *
   * Items: One record. It prints as a line of a zone file, such as `nas.lan. 3600 IN A 10.0.0.9`.
   */
  additional: string[];
  /**
   * Records of the answer whose data is not known offline, as `OWNER TTL IN TYPE ?`. A TTL may be `?` too.
   *
   * Items: One record. It prints as a line of a zone file, such as `nas.lan. 3600 IN A 10.0.0.9`.
   */
  unverified: string[];
  /**
   * The questions that were sent to other servers.
   */
  forwarded: Forwarded[];
  /**
   * The keys of the server block that took it.
   */
  block: string | null;
  /**
   * The steps that the query took, in order.
   */
  trace: Step[];
  /**
   * What was taken for granted, because it was not supplied.
   */
  assumptions: string[];
  /**
   * The longest that a `cache` on its way keeps it, in seconds.
   */
  cached_for: number | null;
  /**
   * How long an old reply for this name can outlive a change. It is null if no `cache` is on the query's way.
   */
  outlives: Outlives | null;
  /**
   * What the first `cache` on its way did. It is null if there is none.
   */
  cache: CacheUse | null;
  /**
   * How many seconds the client waited. For a question from a pod, it is the time of glibc's whole lookup.
   */
  waited: number;
  /**
   * Whether clients still wait for the reply. It is left out if the reply comes at once.
   */
  patience?: Patience;
  /**
   * Each try at an upstream, in order.
   */
  upstream_attempts: UpstreamAttempt[];
  /**
   * Each result with its share, if chance decides among several. The other fields are then those of the first.
   */
  chances?: Chance[];
  /**
   * Why some clients will not use the reply.
   */
  rejected?: string;
  /**
   * For a question from a pod, the names that it tries. The other fields are then those of glibc's last reply.
   */
  lookup?: Lookup;
  /**
   * Why it is unknown or dropped.
   */
  reason?: string;
}
/**
 * A question sent to another server.
 */
export interface Forwarded {
  /**
   * Every upstream that could be chosen: `ADDRESS:PORT`, or a file or variable that was not supplied.
   */
  to: string[];
  /**
   * The name that the upstream is asked for.
   */
  name: string;
  /**
   * The record type that it is asked for.
   */
  type: string;
}
/**
 * One step of a trace.
 */
export interface Step {
  /**
   * A plugin's name, or "server".
   */
  plugin: string;
  /**
   * What the plugin did.
   */
  action: Action;
  /**
   * A description of the step, for people.
   */
  text: string;
  /**
   * How many times the query has re-entered the server to get here.
   */
  depth: number;
  /**
   * A path, or the name of text that a platform supplies, such as "k3s base".
   */
  file?: string;
  /**
   * The line on which the range starts.
   */
  line?: number;
  /**
   * The column at which it starts.
   */
  column?: number;
  /**
   * The line on which it ends.
   */
  end_line?: number;
  /**
   * The column just after its last character.
   */
  end_column?: number;
}
/**
 * The longest that an old reply for the name can be in use after a change at its source, in seconds.
 *
 * It counts every cache on the way, and clients that keep a reply for its TTL. Where a TTL is not known, it is taken
 * to be the longest that the caches allow.
 */
export interface Outlives {
  /**
   * For an answer, while its source is healthy.
   */
  answer: number;
  /**
   * For an NXDOMAIN or an empty answer, while its source is healthy.
   */
  denial: number;
  /**
   * For an answer, while its source fails.
   */
  answer_in_outage: number;
  /**
   * For an NXDOMAIN or an empty answer, while its source fails.
   */
  denial_in_outage: number;
}
/**
 * Where a client's C library stands when a late reply comes, with its default settings.
 */
export interface Patience {
  /**
   * glibc waits 5 seconds, asks again, and waits 5 more.
   */
  glibc: Waiting;
  /**
   * musl asks again after 2.5 seconds, and gives up after 5.
   */
  musl: Waiting;
}
/**
 * One try at an upstream.
 */
export interface UpstreamAttempt {
  /**
   * When it began, in seconds after the client asked.
   */
  at: number;
  /**
   * How many seconds it took.
   */
  took: number;
  /**
   * `ADDRESS:PORT`, or a file or variable that was not supplied.
   */
  upstream: string;
  /**
   * How it was sent.
   */
  transport: Transport;
  /**
   * What came of it.
   */
  result: AttemptResult;
  /**
   * The code of the upstream's reply, if one came and is known.
   */
  rcode: string | null;
  /**
   * Whether it was made again and again without pause, for the whole of that time.
   */
  repeats: boolean;
  /**
   * How many times the query had re-entered a server.
   */
  depth: number;
}
/**
 * One of the results among which chance decides.
 */
export interface Chance {
  /**
   * The share of queries that get it, from 0 to 1.
   */
  share: number;
  /**
   * One such query.
   */
  reply: Answer;
}
/**
 * How a pod looks a name up, along its search list.
 */
export interface Lookup {
  /**
   * Such as "pod shop/web".
   */
  client: string;
  /**
   * The pod's search domains, in order.
   */
  search: string[];
  /**
   * A name with fewer dots than this is tried under the search domains first.
   */
  ndots: number;
  /**
   * Why the pod does not ask the cluster's DNS at all.
   */
  bypass?: string;
  /**
   * The reply to each name that any of the resolvers tries.
   */
  attempts: Answer[];
  /**
   * What programs built on the GNU C library do.
   */
  glibc: Walk;
  /**
   * What programs built on musl do, as in Alpine images.
   */
  musl: Walk;
  /**
   * What programs with Go's own resolver do.
   */
  go: Walk;
}
/**
 * One library's way along the search list.
 */
export interface Walk {
  /**
   * The names asked, in order.
   */
  tried: string[];
  /**
   * How the lookup ends.
   */
  ending: Ending;
  /**
   * The ending in words.
   */
  text: string;
}
/**
 * The edit that a change comes from.
 */
export interface Cause {
  /**
   * Such as "added `cache 30`".
   */
  text: string;
  /**
   * A path, or the name of text that a platform supplies, such as "k3s base".
   */
  file?: string;
  /**
   * The line on which the range starts.
   */
  line?: number;
  /**
   * The column at which it starts.
   */
  column?: number;
  /**
   * The line on which it ends.
   */
  end_line?: number;
  /**
   * The column just after its last character.
   */
  end_column?: number;
  /**
   * What follows from it, such as a rewrite that is no longer reached.
   */
  notes: string[];
}
/**
 * One server block, with its plugins.
 */
export interface Chain {
  /**
   * The name of the configuration that has the block.
   */
  configuration: string;
  /**
   * The keys of the server block.
   */
  block: string;
  /**
   * A path, or the name of text that a platform supplies, such as "k3s base".
   */
  file: string;
  /**
   * The line on which the range starts.
   */
  line: number;
  /**
   * The column at which it starts.
   */
  column: number;
  /**
   * The line on which it ends.
   */
  end_line: number;
  /**
   * The column just after its last character.
   */
  end_column: number;
  /**
   * The plugins in execution order.
   */
  plugins: Link[];
}
/**
 * One plugin, at the line of its first use in the block.
 */
export interface Link {
  /**
   * The plugin's name.
   */
  plugin: string;
  /**
   * What it does to queries.
   */
  role: Role;
  /**
   * A path, or the name of text that a platform supplies, such as "k3s base".
   */
  file: string;
  /**
   * The line on which the range starts.
   */
  line: number;
  /**
   * The column at which it starts.
   */
  column: number;
  /**
   * The line on which it ends.
   */
  end_line: number;
  /**
   * The column just after its last character.
   */
  end_column: number;
}
/**
 * The circumstances of the query that refutes a policy, or that leaves it undecided.
 */
export interface Circumstances {
  /**
   * The address that asks.
   */
  client: string;
  /**
   * The name of the configuration that is asked, which may be a node cache.
   */
  configuration: string;
  /**
   * `IP:PORT`, or `:PORT` where CoreDNS's address is not known.
   */
  server: string;
  /**
   * The replies of upstreams that it takes, each as `--outage` has it.
   */
  outages: string[];
}
/**
 * One configuration that was compared.
 */
export interface Compared {
  /**
   * Its name on the new side.
   */
  name: string;
  /**
   * The CoreDNS release that the old side was loaded on.
   */
  coredns_before: string;
  /**
   * The CoreDNS release that the new side was loaded on.
   */
  coredns_after: string;
  /**
   * Whether nothing states the release of either side.
   */
  coredns_is_guess: boolean;
  /**
   * How the change reaches the running server. It is null if nothing changes, or if the change never arrives.
   */
  delivery: Delivery | null;
}
/**
 * One word that may be typed.
 */
export interface Completion {
  /**
   * The word to insert.
   */
  word: string;
  /**
   * What kind of word it is.
   */
  kind: WordKind;
  /**
   * The plugin or option with its arguments. It is empty for an argument.
   */
  usage: string;
  /**
   * What the plugin or option does. It is empty for an argument.
   */
  summary: string;
  /**
   * Whether it is deprecated or ignored in this release.
   */
  deprecated: boolean;
}
/**
 * What may be typed at one place.
 */
export interface Completions {
  /**
   * A path, or the name of text that a platform supplies, such as "k3s base".
   */
  file: string;
  /**
   * The line on which the range starts.
   */
  line: number;
  /**
   * The column at which it starts.
   */
  column: number;
  /**
   * The line on which it ends.
   */
  end_line: number;
  /**
   * The column just after its last character.
   */
  end_column: number;
  /**
   * All that fits this place. The editor narrows them by what has been typed.
   */
  items: Completion[];
}
/**
 * What changes between two versions of some configurations.
 */
export interface Diff {
  /**
   * The configurations that are on both sides.
   */
  configurations: Compared[];
  /**
   * The names of those that only the new side has.
   */
  added: string[];
  /**
   * The names of those that only the old side has.
   */
  removed: string[];
  /**
   * The gravest first, and within a class the one with the most logged queries. One that several configurations share is here once.
   */
  changes: Difference[];
  /**
   * The edits that were evaluated, and to which no change of answer was traced.
   */
  settings: Note[];
  /**
   * Whether every kind of query whose reply differs is among `changes`.
   */
  complete: boolean;
  /**
   * What could hide a change.
   */
  gaps: Note[];
  /**
   * What was taken for granted, each with the flag that would settle it.
   */
  assumptions: string[];
  /**
   * The zones, patterns and paths that `--expect` and the `DNS-Expect` trailers name.
   */
  declared: string[];
  /**
   * How much the logs hold by which the changes were weighed, if any were given.
   */
  traffic?: LogTotals;
}
/**
 * The queries whose replies change in one way, for one cause.
 */
export interface Difference {
  /**
   * The names of the configurations that have it.
   */
  configurations: string[];
  /**
   * How grave it is.
   */
  class: ChangeClass;
  /**
   * Whether it was declared, with `--expect` or a `DNS-Expect` trailer.
   */
  expected: boolean;
  /**
   * The zones or the path that would declare it. Nothing declares a change of the class `broken`.
   */
  expect: string[];
  /**
   * The first of the names that were seen to change. `*.ZONE` stands for those that nothing treats apart.
   */
  names: string[];
  /**
   * How many such names there are.
   */
  name_count: number;
  /**
   * The types that were seen to change.
   */
  types: string[];
  /**
   * Whether it holds for every type, and not only for `types`.
   */
  every_type: boolean;
  /**
   * The networks of the only clients that it holds for. It is empty if it holds for all.
   */
  clients: string[];
  /**
   * One line, such as "/etc/resolv.conf → 10.0.0.53".
   */
  summary: string;
  /**
   * As in the first of `configurations`, like the replies.
   */
  cause: Cause;
  /**
   * A query that shows it. The classes `broken`, `unverified` and `unapplied` have none.
   */
  witness: Witness | null;
  /**
   * The old side's reply to the witness.
   */
  before: Answer | null;
  /**
   * The new side's reply to the witness.
   */
  after: Answer | null;
  /**
   * The logged queries that it changes, if a log was given. They cannot be told for `unverified` and `unapplied`.
   */
  traffic?: Weight;
  /**
   * Whether the old side logs other queries but may leave these out, so that `traffic` may be too low.
   */
  unlogged?: boolean;
}
/**
 * A query that shows a change.
 */
export interface Witness {
  /**
   * The name that is asked, with its final dot.
   */
  name: string;
  /**
   * The record type that is asked.
   */
  type: string;
  /**
   * The address that asks.
   */
  client: string;
  /**
   * `IP:PORT`, or `:PORT` where CoreDNS's address is not known.
   */
  server: string;
  /**
   * The upstreams that fail meanwhile, each as `--outage` takes it.
   */
  outages?: string[];
}
/**
 * Some of the logged queries, in numbers.
 */
export interface Weight {
  /**
   * How many queries there are.
   */
  queries: number;
  /**
   * How many addresses they came from. It is 0 if the log's format leaves the address out.
   */
  clients: number;
  /**
   * The ten names that were asked most, the busiest first.
   */
  busiest: NameCount[];
}
/**
 * A name, and how often it was asked.
 */
export interface NameCount {
  /**
   * The name, with its final dot.
   */
  name: string;
  /**
   * How many of the queries are for it, of any type.
   */
  queries: number;
}
/**
 * Something to know about a comparison that is no change of answer.
 */
export interface Note {
  /**
   * The names of the configurations that it is about.
   */
  configurations: string[];
  /**
   * One sentence.
   */
  text: string;
  /**
   * A path, or the name of text that a platform supplies, such as "k3s base".
   */
  file?: string;
  /**
   * The line on which the range starts.
   */
  line?: number;
  /**
   * The column at which it starts.
   */
  column?: number;
  /**
   * The line on which it ends.
   */
  end_line?: number;
  /**
   * The column just after its last character.
   */
  end_column?: number;
}
/**
 * How much some logs hold.
 */
export interface LogTotals {
  /**
   * The number of lines that are queries.
   */
  queries: number;
  /**
   * The number of addresses that they came from. It is 0 if the log's format leaves the address out.
   */
  clients: number;
  /**
   * The number of lines that are neither queries nor blank, such as the banner and errors.
   */
  other_lines: number;
}
/**
 * What a comparison is told besides the two versions.
 */
export interface DiffOptions {
  /**
   * Zones and `/PATTERN/`s in which changes are intended, and files in which an unverified or unapplied edit is.
   */
  expect?: string[];
  /**
   * Like `expect`, for the values of `DNS-Expect` trailers. One that names nothing is no error.
   */
  declared?: string[];
  /**
   * Paths that changed and whose content is not available, such as a submodule that is not checked out.
   */
  unavailable?: string[];
  /**
   * The names of the only configurations to compare. Each may be on one side only.
   */
  select?: string[];
}
/**
 * Something that happens to an upstream or to the server during a [`Session`](super::Session).
 */
export interface Event {
  /**
   * `IP` for every port, `IP:PORT`, or a file, variable or host name as the Corefile has it.
   */
  upstream?: string;
  /**
   * `up`, `drops`, `refuses`, `no-tcp`, or a response code such as `SERVFAIL`.
   */
  state?: string;
  /**
   * All that the upstream knows from then on, as lines of a zone file.
   */
  records?: string[];
  /**
   * Whether the server reloads, which empties its caches and forgets which upstreams are down.
   */
  reload?: boolean;
}
/**
 * Files on which a rule fires.
 */
export interface Example {
  /**
   * The files, which stand in one folder.
   */
  files: ExampleFile[];
  /**
   * The settings that the example needs.
   */
  settings: {
    [k: string]: unknown;
  };
}
/**
 * One file of an example.
 */
export interface ExampleFile {
  /**
   * The file's path.
   */
  name: string;
  /**
   * The file's content.
   */
  text: string;
  /**
   * The lines that get a finding.
   */
  lines: number[];
}
/**
 * The options of [`explain`].
 */
export interface ExplainOptions {
  /**
   * The release whose plugins, options and execution order are shown. The default is the newest.
   */
  coredns?: string;
}
/**
 * The manual of one rule.
 */
export interface RuleHelp {
  /**
   * The rule's name.
   */
  name: string;
  /**
   * The severity of most of its findings.
   */
  severity: Severity;
  /**
   * One sentence on what it finds.
   */
  summary: string;
  /**
   * What goes wrong, and why.
   */
  explanation: string;
  /**
   * Files on which it fires.
   */
  examples: Example[];
  /**
   * What to do about a finding.
   */
  cure: string;
}
/**
 * The manual of one plugin.
 */
export interface PluginHelp {
  /**
   * The plugin's name.
   */
  name: string;
  /**
   * What the plugin does.
   */
  summary: string;
  /**
   * The directive's own line.
   */
  usage: string;
  /**
   * The releases that have it, such as "from 1.8.0".
   */
  releases: string;
  /**
   * The release that the fields below describe: the one asked for, or else the nearest that has the plugin.
   */
  coredns: string;
  /**
   * Why that is not the release asked for, such as "was removed in 1.5.0".
   */
  absence: string | null;
  /**
   * Its place in the execution order, from 1.
   */
  position: number;
  /**
   * The plugin that runs just before it.
   */
  after: string | null;
  /**
   * The plugin that runs just after it.
   */
  before: string | null;
  /**
   * What a second use in one block does.
   */
  repeat: string;
  /**
   * The options that its block takes.
   */
  options: OptionHelp[];
  /**
   * What has changed between releases, oldest first.
   */
  history: HistoryEntry[];
}
/**
 * One option in a plugin's block.
 */
export interface OptionHelp {
  /**
   * Its name and arguments.
   */
  usage: string;
  /**
   * What the option does.
   */
  summary: string;
  /**
   * The releases that have it, in this form or another.
   */
  releases: string;
  /**
   * A warning, if it is deprecated or ignored.
   */
  caveat: string | null;
}
/**
 * One event in a plugin's history.
 */
export interface HistoryEntry {
  /**
   * The release of an event, or the releases in which the summary holds.
   */
  releases: string;
  /**
   * What changed, or what holds.
   */
  summary: string;
}
/**
 * New content for one file. The library writes nothing; the caller does.
 *
 * It holds the whole file, secrets included. [`Project::preview`](crate::Project::preview) makes it fit to show.
 */
export interface FileChange {
  /**
   * The path of the file.
   */
  file: string;
  /**
   * The text that was read. The command line's JSON has only the lines that change.
   */
  before: string;
  /**
   * The text to write. The command line's JSON has only the lines that change.
   */
  after: string;
}
/**
 * One thing that is wrong, doubtful or unchecked.
 */
export interface Finding {
  /**
   * The rule that found it. In JSON it is the rule's name.
   */
  rule: string;
  /**
   * How grave it is, after the settings have had their say.
   */
  severity: Severity;
  /**
   * What goes wrong, in one sentence.
   */
  message: string;
  /**
   * A path, or the name of text that a platform supplies, such as "k3s base".
   */
  file: string;
  /**
   * The line on which the range starts.
   */
  line: number;
  /**
   * The column at which it starts.
   */
  column: number;
  /**
   * The line on which it ends.
   */
  end_line: number;
  /**
   * The column just after its last character.
   */
  end_column: number;
  /**
   * The names of the configurations that have it.
   */
  configurations: string[];
  /**
   * Other places that take part.
   */
  labels: Label[];
  /**
   * Facts about CoreDNS that explain it.
   */
  notes: string[];
  /**
   * What to do about it.
   */
  help: string | null;
  /**
   * What `help` asks you to supply, if it asks for a file, a value or a plugin's declaration.
   */
  supply?: Supply;
  /**
   * A query that shows it.
   */
  witness: Question | null;
  /**
   * An edit that removes it.
   */
  fix: Fix | null;
}
/**
 * Another place that takes part in a finding.
 */
export interface Label {
  /**
   * The part that it plays.
   */
  message: string;
  /**
   * A path, or the name of text that a platform supplies, such as "k3s base".
   */
  file: string;
  /**
   * The line on which the range starts.
   */
  line: number;
  /**
   * The column at which it starts.
   */
  column: number;
  /**
   * The line on which it ends.
   */
  end_line: number;
  /**
   * The column just after its last character.
   */
  end_column: number;
}
/**
 * A query of class IN, with recursion desired, that meets a cold cache.
 */
export interface Question {
  /**
   * The name to ask for.
   */
  name: string;
  /**
   * The record type, which by default is `A`.
   */
  type?: string;
  /**
   * Who asks; by default, some pod.
   */
  client?: string;
  /**
   * Where it is sent, as `IP`, `IP:PORT` or `:PORT`; by default, to the server of the settings.
   */
  server?: string;
  /**
   * Whether it is sent over TCP instead of UDP.
   */
  tcp?: boolean;
  /**
   * Asks without EDNS, as musl and glibc do by default, so that a reply over UDP holds 512 bytes at most.
   */
  no_edns?: boolean;
  /**
   * Asks as a pod in this namespace does, along its search list.
   */
  namespace?: string;
  /**
   * Asks as this pod, `NAMESPACE/NAME`, does: with its address, `dnsPolicy` and `dnsConfig`.
   */
  pod?: string;
}
/**
 * An edit that is known to remove a finding.
 */
export interface Fix {
  /**
   * What the edit does.
   */
  title: string;
  /**
   * Whether `--fix` applies it without `--unsafe-fixes`.
   */
  safety: Safety;
}
/**
 * The result of [`Project::fix`].
 */
export interface Fixed {
  /**
   * The files to write.
   */
  changes: FileChange[];
  /**
   * The findings whose fixes were applied.
   */
  fixed: Finding[];
  /**
   * The configurations that were checked.
   */
  configurations: Summary[];
  /**
   * In the order of their places.
   */
  findings: Finding[];
  /**
   * How many findings [`Report::retain_new`] took out.
   */
  in_base: number;
}
/**
 * One configuration, and how it was read.
 */
export interface Summary {
  /**
   * The name by which reports and `--select` know it.
   */
  name: string;
  /**
   * A path, or the name of text that a platform supplies, such as "k3s base".
   */
  file: string;
  /**
   * The line on which the range starts.
   */
  line: number;
  /**
   * The column at which it starts.
   */
  column: number;
  /**
   * The line on which it ends.
   */
  end_line: number;
  /**
   * The column just after its last character.
   */
  end_column: number;
  /**
   * The kind of file that holds it.
   */
  carrier: string;
  /**
   * The CoreDNS release against which it was checked.
   */
  coredns: string;
  /**
   * Why that release.
   */
  coredns_reason: string;
  /**
   * Several, where a `coredns-custom` was tried on each that reads one.
   */
  platforms: string[];
  /**
   * Whether CoreDNS loads it.
   */
  starts: Starts;
  /**
   * Whether it may really run on another release than `coredns`.
   */
  coredns_is_guess: boolean;
  /**
   * If nothing states its release, those on which it starts. It is absent if there are none.
   */
  starts_on: Releases | null;
  /**
   * What was taken for granted, because it was not supplied.
   */
  assumptions: string[];
}
/**
 * A run of CoreDNS releases.
 */
export interface Releases {
  /**
   * The oldest.
   */
  first: string;
  /**
   * The newest.
   */
  last: string;
}
/**
 * What [`Project::format`] is to do. Start from `FormatOptions::default()`.
 */
export interface FormatOptions {
  /**
   * Format only what stands in this file. Otherwise imports are followed.
   */
  file?: string;
  /**
   * Whether the result is only shown. Other configurations that read the same files are then not consulted.
   */
  preview?: boolean;
}
/**
 * The result of [`Project::format`].
 */
export interface Formatted {
  /**
   * The files that are not tidy yet.
   */
  changes: FileChange[];
  /**
   * The texts that cannot be formatted.
   */
  unformatted: Unformatted[];
}
/**
 * A text that is left as it is, such as one whose braces do not pair up.
 */
export interface Unformatted {
  /**
   * A path, or the name of text that a platform supplies, such as "k3s base".
   */
  file: string;
  /**
   * The line on which the range starts.
   */
  line: number;
  /**
   * The column at which it starts.
   */
  column: number;
  /**
   * The line on which it ends.
   */
  end_line: number;
  /**
   * The column just after its last character.
   */
  end_column: number;
  /**
   * Why the text is left as it is.
   */
  message: string;
}
/**
 * One word or comment. Lines and columns count from 1, columns in characters.
 */
export interface Highlight {
  /**
   * What the word is.
   */
  kind: WordKind;
  /**
   * The line on which it starts.
   */
  line: number;
  /**
   * The column at which it starts.
   */
  column: number;
  /**
   * The line on which it ends.
   */
  end_line: number;
  /**
   * The column just after its last character.
   */
  end_column: number;
}
/**
 * The manual of one plugin or option. None of its text comes from the user's files; backticks mark code.
 */
export interface Hover {
  /**
   * A path, or the name of text that a platform supplies, such as "k3s base".
   */
  file: string;
  /**
   * The line on which the range starts.
   */
  line: number;
  /**
   * The column at which it starts.
   */
  column: number;
  /**
   * The line on which it ends.
   */
  end_line: number;
  /**
   * The column just after its last character.
   */
  end_column: number;
  /**
   * The name with its arguments, such as `forward FROM TO…`.
   */
  usage: string;
  /**
   * What the plugin or option does.
   */
  summary: string;
  /**
   * Sentences on its place in the execution order, its releases and the like.
   */
  notes: string[];
}
/**
 * One configuration, and where it comes from.
 */
export interface Listed {
  /**
   * The name by which reports and `--select` know it.
   */
  name: string;
  /**
   * A path, or the name of text that a platform supplies, such as "k3s base".
   */
  file: string;
  /**
   * The line on which the range starts.
   */
  line: number;
  /**
   * The column at which it starts.
   */
  column: number;
  /**
   * The line on which it ends.
   */
  end_line: number;
  /**
   * The column just after its last character.
   */
  end_column: number;
  /**
   * The kind of file that holds it.
   */
  carrier: string;
  /**
   * The CoreDNS release that runs it.
   */
  coredns: string;
  /**
   * Why that release was chosen.
   */
  coredns_reason: string;
  /**
   * Its platform. A `coredns-custom` whose platform is not known has each platform that reads one.
   */
  platforms: string[];
  /**
   * The `coreplan.toml` in force.
   */
  settings_file: string | null;
}
/**
 * What a search found.
 */
export interface Listing {
  /**
   * The configurations that were found.
   */
  configurations: Listed[];
  /**
   * The files that were skipped, in the order of their paths.
   */
  skipped: Skipped[];
}
/**
 * A file that was opened and is no configuration.
 */
export interface Skipped {
  /**
   * The file's path.
   */
  file: string;
  /**
   * Why it was skipped.
   */
  why: string;
}
/**
 * A range in one of the user's files. Lines and columns count from 1, columns in characters; the end is exclusive.
 */
export interface Location {
  /**
   * A path, or the name of text that a platform supplies, such as "k3s base".
   */
  file: string;
  /**
   * The line on which the range starts.
   */
  line: number;
  /**
   * The column at which it starts.
   */
  column: number;
  /**
   * The line on which it ends.
   */
  end_line: number;
  /**
   * The column just after its last character.
   */
  end_column: number;
}
/**
 * What [`Project::merge`] is to do. Start from `MergeOptions::default()`.
 */
export interface MergeOptions {
  /**
   * The paths of the overlays. Later ones win.
   */
  overlays?: string[];
  /**
   * Takes the overlays out again. It is refused unless that restores what the base had.
   */
  remove?: boolean;
  /**
   * Refuses unless the overlays only add server blocks, for zones that the base leaves to its catch-all.
   */
  only_new?: boolean;
  /**
   * The form of the result. By default, it is that of the base.
   */
  emit?: Emit;
  /**
   * The file that is to hold the result, in place of the base's own files.
   */
  output?: string;
  /**
   * Whether the result is only shown. Other configurations that read the same files are then not consulted.
   */
  preview?: boolean;
}
/**
 * The result of [`Project::merge`].
 */
export interface Merged {
  /**
   * The result as one document. There is none if it is in the form of the base and several files change.
   */
  text: string | null;
  /**
   * The change to the output file if one is named, and otherwise those to the base's own files.
   * An emitted form that has no output file changes nothing.
   */
  changes: FileChange[];
  /**
   * Where one overlay won over another, lines that can never run, and findings that the base did not have.
   */
  warnings: string[];
  /**
   * If the platform will overwrite the changed files, how to make the change last.
   */
  lasting_way: string | null;
  /**
   * What was assumed about things that were not supplied.
   */
  assumptions: string[];
}
/**
 * What [`Project::migrate`] is to do. Start from `MigrateOptions::default()`.
 */
export interface MigrateOptions {
  /**
   * The release to move to, as a version, an image reference or `PLATFORM@VERSION`.
   */
  to?: string;
  /**
   * The release that runs now, in place of each configuration's own.
   */
  from?: string;
  /**
   * Also add the settings that stock configurations have by the target release.
   */
  defaults?: boolean;
  /**
   * Whether the result is only shown. Other configurations that read the same files are then not consulted.
   */
  preview?: boolean;
}
/**
 * The result of [`Project::migrate`].
 */
export interface Migrated {
  /**
   * What the move means for each configuration.
   */
  configurations: Migration[];
  /**
   * The files to write. There are none if any configuration has an obstacle.
   */
  changes: FileChange[];
}
/**
 * What the move means for one configuration. Places are those before the edits.
 */
export interface Migration {
  /**
   * The configuration's name.
   */
  name: string;
  /**
   * The file in which it starts.
   */
  file: string;
  /**
   * The release that it was written for.
   */
  from: string;
  /**
   * The release that it moves to.
   */
  to: string;
  /**
   * Each edit, with its reason.
   */
  edits: MigrationNote[];
  /**
   * What the two releases do differently with this configuration.
   */
  behaviour: MigrationNote[];
  /**
   * What cannot be translated.
   */
  obstacles: MigrationNote[];
  /**
   * What was assumed about things that were not supplied.
   */
  assumptions: string[];
}
/**
 * One sentence about a place in a configuration.
 */
export interface MigrationNote {
  /**
   * A path, or the name of text that a platform supplies, such as "k3s base".
   */
  file: string;
  /**
   * The line on which the range starts.
   */
  line: number;
  /**
   * The column at which it starts.
   */
  column: number;
  /**
   * The line on which it ends.
   */
  end_line: number;
  /**
   * The column just after its last character.
   */
  end_column: number;
  /**
   * The sentence.
   */
  message: string;
}
/**
 * What a project's configurations ask for as they start.
 */
export interface Needs {
  /**
   * The paths of your files that CoreDNS reads: Corefiles, imports, and hosts and zone files.
   */
  read: string[];
  /**
   * What CoreDNS asks for, and was not supplied.
   */
  unsupplied: Supply[];
}
/**
 * Describes a plugin that is not part of CoreDNS, so that only the queries which it could take are unknown.
 */
export interface PluginSettings {
  /**
   * The plugin of CoreDNS that it runs ahead of, as in your `plugin.cfg`. Without one, it may see any query.
   */
  before?: string;
  /**
   * Which words on its line are its zones. Without any, it may take every query that reaches it.
   */
  zones?: PluginZones;
  /**
   * What it does with the queries in its zones. By default it answers them.
   */
  effect?: PluginEffect;
  /**
   * The names of its options. If they are given, any other option gets a note.
   */
  options?: string[];
}
/**
 * What became of a test of every name in a zone.
 */
export interface Proof {
  /**
   * Only a policy that is proved passes.
   */
  verdict: Verdict;
  /**
   * How many queries were simulated. Together they stand for all that the policy covers.
   */
  queries: number;
  /**
   * Who sends the query in the result's `reply`, and where.
   */
  example: Circumstances | null;
  /**
   * What was taken for granted, because it was not supplied.
   */
  assumptions: string[];
}
/**
 * One configuration's effective Corefile.
 */
export interface Rendered {
  /**
   * The configuration's name.
   */
  name: string;
  /**
   * The Corefile, with its imports and variables expanded.
   */
  corefile: string;
  /**
   * What was taken for granted, because it was not supplied.
   */
  assumptions: string[];
}
/**
 * The result of `check`.
 */
export interface Report {
  /**
   * The configurations that were checked.
   */
  configurations: Summary[];
  /**
   * In the order of their places.
   */
  findings: Finding[];
  /**
   * How many findings [`Report::retain_new`] took out.
   */
  in_base: number;
}
/**
 * What the user says about a configuration that its files do not.
 *
 * Each field is the command-line flag and the key of `coreplan.toml` of the same name.
 */
export interface Settings {
  /**
   * The CoreDNS release: a version, an add-on version or an image reference.
   */
  coredns?: string;
  /**
   * The platform, such as `k3s` or `eks`, which may have a Kubernetes version after `@`.
   */
  platform?: string;
  /**
   * For a path in the container, the local file or folder that is exactly it.
   */
  mount?: {
    [k: string]: string;
  };
  /**
   * CoreDNS's environment variables.
   */
  env?: {
    [k: string]: string;
  };
  /**
   * The local file that is CoreDNS's `/etc/resolv.conf`.
   */
  resolv_conf?: string;
  /**
   * Values for placeholders that are filled before CoreDNS reads the file.
   */
  var?: {
    [k: string]: string;
  };
  /**
   * Files of values for templates, layered in order, as `helm -f`, `terraform -var-file` and `ansible -e @FILE` do.
   */
  values?: string[];
  /**
   * Whether what looks like a placeholder is plain text.
   */
  rendered?: boolean;
  /**
   * Out-of-tree plugins that the image contains.
   */
  plugin?: string[];
  /**
   * Out-of-tree plugins that the image contains, each with its place in the order and its zones. It has no flag.
   */
  plugins?: {
    [k: string]: PluginSettings;
  };
  /**
   * CoreDNS's own `IP[:PORT]`, where queries are sent.
   */
  server?: string;
  /**
   * Files of Services, EndpointSlices, Pods and Namespaces.
   */
  cluster?: string[];
  /**
   * For an upstream's `IP[:PORT]`, the zone file of all that it knows.
   */
  upstream?: {
    [k: string]: string;
  };
  /**
   * Whether files, variables, plugins and upstreams that were not supplied do not exist.
   */
  closed_world?: boolean;
  /**
   * The names of the only configurations to work on.
   */
  select?: string[];
  /**
   * Rules that report nothing.
   */
  ignore?: string[];
  /**
   * For a rule, `error`, `warning` or `note` in place of its own severity.
   */
  severity?: {
    /**
     * The words that `severity` accepts.
     */
    [k: string]: "error" | "warning" | "note";
  };
}
/**
 * What this version of coreplan knows.
 */
export interface Supported {
  /**
   * CoreDNS releases, oldest first.
   */
  releases: string[];
  /**
   * The names of the platforms.
   */
  platforms: string[];
  /**
   * The address from which a question comes if it names no client.
   */
  default_client: string;
}
/**
 * The result of `test`.
 */
export interface TestReport {
  /**
   * One for each test on each configuration.
   */
  results: TestResult[];
  /**
   * The user's server blocks and rules that no test reached.
   */
  unreached: Unreached[];
}
/**
 * The outcome of one test on one configuration.
 */
export interface TestResult {
  /**
   * The test's title, or else its question.
   */
  title: string;
  /**
   * The configuration's name.
   */
  configuration: string;
  /**
   * A path, or the name of text that a platform supplies, such as "k3s base".
   */
  file: string;
  /**
   * The line on which the range starts.
   */
  line: number;
  /**
   * The column at which it starts.
   */
  column: number;
  /**
   * The line on which it ends.
   */
  end_line: number;
  /**
   * The column just after its last character.
   */
  end_column: number;
  /**
   * Each expectation that does not hold. The test passes if there is none.
   */
  failures: string[];
  /**
   * The reply, which for a timeline is the first that fails, or else the last. For a policy it is the
   * counter-example. It is null if CoreDNS would not start, or if a policy has none.
   */
  reply: Answer | null;
  /**
   * What became of a policy. It is left out for a test of one name.
   */
  proof?: Proof;
}
/**
 * A server block or a rule that no test reached.
 */
export interface Unreached {
  /**
   * Such as "server block corp.internal:53" or "rewrite".
   */
  what: string;
  /**
   * A path, or the name of text that a platform supplies, such as "k3s base".
   */
  file: string;
  /**
   * The line on which the range starts.
   */
  line: number;
  /**
   * The column at which it starts.
   */
  column: number;
  /**
   * The line on which it ends.
   */
  end_line: number;
  /**
   * The column just after its last character.
   */
  end_column: number;
}
