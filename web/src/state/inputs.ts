// A workspace as the engine's arguments, and as the command line's.
import type { Question, Settings } from "coreplan";
import type { Inputs } from "../engine/jobs";
import { BASELINE_FOLDER, named } from "./files";
import type { Workspace } from "./workspace";

export function inputsOf(workspace: Workspace, side: "configuration" | "baseline" = "configuration"): Inputs {
  const { files, platform, kubernetes, coredns } = workspace;
  return {
    files: Object.fromEntries(files.map((file) => [file.name, file.text])),
    paths: named(files, side),
    settings: {
      platform: platform ? [platform, kubernetes.trim()].filter(Boolean).join("@") : undefined,
      coredns: coredns || undefined,
      cluster: named(files, "cluster"),
    },
  };
}

/** Several configurations are paired by their paths below a folder, so each side of such a diff is one. */
export function sidesOf(old: Inputs, present: Inputs): [Inputs, Inputs] {
  if (old.paths.length <= 1 || !old.paths.every((path) => path.startsWith(BASELINE_FOLDER))) return [old, present];
  const outside = Object.entries(present.files).filter(([name]) => !name.startsWith(BASELINE_FOLDER));
  return [
    { ...old, paths: [BASELINE_FOLDER] },
    { ...present, files: Object.fromEntries(outside), paths: ["."] },
  ];
}

export function selecting(inputs: Inputs, name: string | undefined): Inputs {
  return name ? { ...inputs, settings: { ...inputs.settings, select: [name] } } : inputs;
}

export function questionOf({ name, type, namespace, client, server, tcp }: Workspace["question"]): Question {
  const given = (text: string) => text.trim() || undefined;
  return { name: name.trim(), type, namespace: given(namespace), client: given(client), server: given(server), tcp };
}

/** `flag` before each of the values that are not empty. */
export function option(flag: string, ...values: (string | undefined)[]): string[] {
  return values.flatMap((value) => (value ? [flag, value] : []));
}

export function settingsWords({ platform, coredns, cluster = [], select = [] }: Settings): string[] {
  return [
    ...option("--platform", platform),
    ...option("--coredns", coredns),
    ...option("--cluster", ...cluster),
    ...option("--select", ...select),
  ];
}

/** A name that starts with a dash would be read as a flag. */
export function pathWords(paths: string[]): string[] {
  return paths.map((path) => (path.startsWith("-") ? `./${path}` : path));
}

export function shellWord(word: string): string {
  return /^[\w./:@=,+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
