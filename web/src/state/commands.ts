// The engine's arguments as the command line's.
import type { Settings } from "coreplan";

/** `flag` with each of the values that are not empty. */
export function option(flag: string, ...values: (string | undefined)[]): string[] {
  return values.flatMap((value) => {
    if (!value) return [];
    // A separate word that starts with a dash would be read as a flag.
    return value.startsWith("-") ? [`${flag}=${value}`] : [flag, value];
  });
}

function pairs(flag: string, table: Record<string, string> = {}): string[] {
  return option(flag, ...Object.entries(table).map(([key, value]) => `${key}=${value}`));
}

export function settingsWords(settings: Settings): string[] {
  return [
    ...option("--platform", settings.platform),
    ...option("--coredns", settings.coredns),
    ...option("--cluster", ...(settings.cluster ?? [])),
    ...option("--values", ...(settings.values ?? [])),
    ...option("--resolv-conf", settings.resolv_conf),
    ...pairs("--mount", settings.mount),
    ...pairs("--env", settings.env),
    ...pairs("--var", settings.var),
    ...option("--plugin", ...(settings.plugin ?? [])),
    ...option("--select", ...(settings.select ?? [])),
  ];
}

/** A name that starts with a dash would be read as a flag. */
export function pathWords(paths: string[]): string[] {
  return paths.map((path) => (path.startsWith("-") ? `./${path}` : path));
}

export function shellWord(word: string): string {
  return /^[\w./:@=,+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
