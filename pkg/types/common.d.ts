/** Each file's text by its path. Paths have forward slashes and start at an imagined working folder. */
export type Files = Readonly<Record<string, string>>;

/** Each field is the command-line flag of the same name. Local paths are keys of the project's files. */
export interface Settings {
  /** The CoreDNS release: a version, an add-on version or an image reference. */
  coredns?: string;
  /** `NAME` or `NAME@VERSION`. */
  platform?: string;
  /** For a path in the container, the local file or folder that is exactly it. */
  mount?: Record<string, string>;
  /** CoreDNS's environment variables. */
  env?: Record<string, string>;
  /** The local file that is CoreDNS's `/etc/resolv.conf`. */
  resolv_conf?: string;
  /** Values for placeholders that are filled before CoreDNS reads the file. */
  var?: Record<string, string>;
  /** Files of values for templates, layered in order. */
  values?: string[];
  /** Whether what looks like a placeholder is plain text. */
  rendered?: boolean;
  /** Out-of-tree plugins that the image contains. */
  plugin?: string[];
  /** CoreDNS's own `IP[:PORT]`, where queries are sent. */
  server?: string;
  /** Files of Services, EndpointSlices, Pods and Namespaces. */
  cluster?: string[];
  /** For an upstream's `IP[:PORT]`, the zone file of all that it knows. */
  upstream?: Record<string, string>;
  /** Whether files, variables, plugins and upstreams that were not supplied do not exist. */
  closed_world?: boolean;
  /** The names of the only configurations to work on. */
  select?: string[];
  /** Rules that report nothing. */
  ignore?: string[];
  /** For a rule, a severity in place of its own. */
  severity?: Record<string, Severity>;
}

/** `error`: CoreDNS will not start or stay up. `warning`: it runs, but not as meant. `note`: advice, or unchecked. */
export type Severity = "error" | "warning" | "note";

/** Lines and columns count from 1, columns in characters; the end is exclusive. */
export interface Location {
  /** A path, or the name of text that a platform supplies, such as "k3s base". */
  file: string;
  line: number;
  column: number;
  end_line: number;
  end_column: number;
}

/** All the fields of a location, or none. */
export type MaybeLocation = Location | { [Field in keyof Location]?: never };

/** Indices into a file's string, in UTF-16 code units; the end is exclusive. */
export interface Range {
  from: number;
  to: number;
}

/** New content for one file. The package writes nothing. */
export interface FileChange {
  file: string;
  before: string;
  after: string;
}

export interface Supported {
  /** CoreDNS releases, oldest first. */
  releases: string[];
  platforms: string[];
}
