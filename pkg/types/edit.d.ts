import type { FileChange, Location } from "./common.js";

/** The order of the plugins in each block. */
export type Order = "written" | "execution";

export interface Rendered {
  /** The configuration's name. */
  name: string;
  corefile: string;
  assumptions: string[];
}

export type Emit = "corefile" | "configmap" | "patch" | "eks" | "coredns-custom";

export interface MergeOptions {
  /** The paths of the overlays. Later ones win. */
  overlays: string[];
  /** Takes out what stands exactly as the overlays give it. */
  remove?: boolean;
  /** By default, the result has the form of the base. */
  emit?: Emit;
}

export interface Merged {
  /** The result as one document; null if it is in the form of the base and several files change. */
  text: string | null;
  /** The changes to the base's own files. There are none where a form is emitted. */
  changes: FileChange[];
  /** Where one overlay won over another, and findings that the base did not have. */
  warnings: string[];
  /** If the platform will overwrite the changed files, how to make the change last. */
  lasting_way: string | null;
  assumptions: string[];
}

export interface MigrateOptions {
  /** A version or an image reference. */
  to: string;
  /** Takes the place of each configuration's own release. */
  from?: string;
  /** Also adds the settings that stock configurations have by the target release. */
  defaults?: boolean;
}

export interface Migrated {
  configurations: Migration[];
  /** Empty if any configuration has an obstacle. */
  changes: FileChange[];
}

/** What the move means for one configuration. Places are those before the edits. */
export interface Migration {
  name: string;
  file: string;
  from: string;
  to: string;
  /** Each edit, with its reason. */
  edits: Remark[];
  /** What the two releases do differently with this configuration. */
  behaviour: Remark[];
  /** What cannot be translated. */
  obstacles: Remark[];
  assumptions: string[];
}

export interface Remark extends Location {
  message: string;
}

export interface FormatOptions {
  /** Formats only what stands in this file. Otherwise imports are followed. */
  file?: string;
}

export interface Formatted {
  changes: FileChange[];
  /** Texts that are left as they are, such as one whose braces do not pair up. */
  unformatted: Remark[];
}
