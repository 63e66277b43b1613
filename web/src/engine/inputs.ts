// What passes between the page and the worker about the files.
import type { ErrorKind, Files, Location, Settings, Supply } from "coreplan";
import type { Declaration, File, Role, Workspace } from "../state/workspace";

/** The arguments of a project. */
export interface Inputs {
  files: Files;
  paths: string[];
  settings: Settings;
}

export interface Failure {
  message: string;
  help: string | null;
  location: Location | null;
  /** After `engine`, the same job may well succeed. */
  kind: ErrorKind | "engine";
}

/** The tabs and the choices, before it is known what each tab is for. */
export interface Tabs {
  files: Pick<File, "name" | "text" | "role">[];
  isFolder: boolean;
  settings: Settings;
}

/** What a tab turned out to be for. In a folder, the engine's search decides what to make of a `searched` file. */
export type Use = Exclude<Role, "auto"> | "searched" | "unused" | "unreadable";

/** What the tabs amount to. */
export interface Reading {
  inputs: Inputs;
  /** Each tab's use, by its name. */
  uses: Record<string, Use>;
  /** The paths of the old side of a diff. */
  oldPaths: string[];
  /** The tabs that the settings name, which both sides of a diff therefore share. */
  shared: string[];
  /** The YAML or JSON that cannot be parsed, and is left out. */
  unreadable: Failure[];
  unsupplied: Supply[];
}

export function tabsOf({ files, isFolder, platform, kubernetes, coredns, declarations }: Workspace): Tabs {
  const declared = (kind: Declaration["kind"]) => declarations.filter((declaration) => declaration.kind === kind);
  const values = (kind: Declaration["kind"]) =>
    Object.fromEntries(declared(kind).flatMap(({ name, value }) => (value ? [[name, value]] : [])));
  return {
    files: files.map(({ name, text, role }) => ({ name, text, role })),
    isFolder,
    settings: {
      platform: platform ? [platform, kubernetes.trim()].filter(Boolean).join("@") : undefined,
      coredns: coredns || undefined,
      plugin: declared("plugin").map(({ name }) => name),
      env: values("variable"),
      var: values("placeholder"),
    },
  };
}

export function usedAs({ uses }: Pick<Reading, "uses">, use: Use): string[] {
  return Object.keys(uses).filter((name) => uses[name] === use);
}

/** Whether there is something to work on. Without a file, a platform gives its stock Corefile. */
export function hasCorefile({ inputs, unreadable }: Reading): boolean {
  // A file that cannot be parsed may be the configuration, and the stock must not stand in for it.
  return inputs.paths.length > 0 || (inputs.settings.platform !== undefined && unreadable.length === 0);
}
