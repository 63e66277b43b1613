// What the page may ask of the engine. It runs in the worker.
import {
  explain,
  type Files,
  type Finding,
  type Highlight,
  type Location,
  type MergeOptions,
  type MigrateOptions,
  Project,
  type Question,
  type Settings,
  supported,
  unifiedDiff,
} from "coreplan";

export interface Inputs {
  files: Files;
  paths: string[];
  settings: Settings;
}

/** Enough for both sides of a diff and one selection. */
const MOST_OPEN = 3;
/** Each keystroke brings several jobs on the same files. The latest used is last. */
const projects = new Map<string, Project>();

function open(inputs: Inputs): Project {
  const key = JSON.stringify(inputs);
  const project = projects.get(key) ?? new Project(inputs.files, inputs.paths, inputs.settings);
  projects.delete(key);
  projects.set(key, project);
  for (const [oldKey, old] of [...projects].slice(0, -MOST_OPEN)) {
    projects.delete(oldKey);
    old.free();
  }
  return project;
}

function wordsOf(name: string, text: string): Highlight[] {
  return open({ files: { [name]: text }, paths: ["."], settings: {} }).highlight(name);
}

export const jobs = {
  supported,
  explain: (rule: string) => explain(rule),
  check(inputs: Inputs) {
    const report = open(inputs).check();
    return { ...report, ranges: open(inputs).ranges(report.findings) };
  },
  apply: (inputs: Inputs, finding: Finding) => open(inputs).apply(finding),
  format: (inputs: Inputs, file: string) => open(inputs).format({ file }),
  highlight: (inputs: Inputs, file: string) => open(inputs).highlight(file),
  hover: (inputs: Inputs, file: string, offset: number) => open(inputs).hover(file, offset),
  complete: (inputs: Inputs, file: string, offset: number) => open(inputs).complete(file, offset),
  range: (inputs: Inputs, location: Location) => open(inputs).ranges([location])[0],
  query: (inputs: Inputs, question: Question) => ({
    answer: open(inputs).query(question),
    chains: open(inputs).chains(),
  }),
  merge(inputs: Inputs, options: MergeOptions) {
    const merged = open(inputs).merge(options);
    const isCorefile = options.emit === "corefile" || (!options.emit && inputs.paths.length === 0);
    const name = isCorefile ? "Corefile" : options.emit ? "result.yaml" : (merged.changes[0]?.file ?? inputs.paths[0]);
    const words = name && merged.text ? wordsOf(name, merged.text) : [];
    return { ...merged, words, diffs: merged.changes.map(unifiedDiff) };
  },
  migrate(inputs: Inputs, options: MigrateOptions) {
    const migrated = open(inputs).migrate(options);
    return { ...migrated, diffs: migrated.changes.map(unifiedDiff) };
  },
  /** `old` is the baseline's files, or a release to move to. */
  diff(inputs: Inputs, old: Inputs | string) {
    const sides = typeof old === "string" ? [inputs, onRelease(inputs, old)] : [old, inputs];
    const diff = typeof old === "string" ? open(inputs).diffTo(old) : open(old).diff(open(inputs));
    return { ...diff, chains: sides.map((side) => open(side).chains()) };
  },
};

function onRelease(inputs: Inputs, coredns: string): Inputs {
  return { ...inputs, settings: { ...inputs.settings, coredns } };
}

export type JobName = keyof typeof jobs;
export type Arguments<Name extends JobName> = Parameters<(typeof jobs)[Name]>;
export type Value<Name extends JobName> = ReturnType<(typeof jobs)[Name]>;
