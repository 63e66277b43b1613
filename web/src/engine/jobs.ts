// What the page may ask of the engine. It runs in the worker.
import {
  asMeant,
  explain,
  type Files,
  type Finding,
  type Highlight,
  type MergeOptions,
  type MigrateOptions,
  type Question,
  stockCorefile,
  supported,
  test,
  unifiedDiff,
} from "coreplan";
import type { Inputs } from "./inputs";
import { course, replyAt } from "./outage";
import { withPolicy } from "./policies";
import { attempt, open } from "./projects";
import { read } from "./read";
import type { Rehearsal } from "./timeline";

function wordsOf(name: string, text: string): Highlight[] {
  return open({ files: { [name]: text }, paths: ["."], settings: {} }).highlight(name);
}

/** The name by which the engine knows the form of a merge's result. */
function resultName(inputs: Inputs, { emit }: MergeOptions, changed: string | undefined): string | undefined {
  if (emit === "corefile" || (!emit && inputs.paths.length === 0)) return "Corefile";
  return emit ? "result.yaml" : (changed ?? inputs.paths[0]);
}

export const jobs = {
  supported,
  read,
  course,
  withPolicy,
  explain: (rule: string) => explain(rule),
  check: (inputs: Inputs) => open(inputs).checkAsTyped(),
  apply: (inputs: Inputs, finding: Finding) => open(inputs).apply(finding),
  format: (inputs: Inputs, file: string) => open(inputs).format({ file }),
  highlight: (inputs: Inputs, file: string) => open(inputs).highlight(file),
  hover: (inputs: Inputs, file: string, offset: number) => open(inputs).hover(file, offset),
  complete: (inputs: Inputs, file: string, offset: number) => open(inputs).complete(file, offset),
  query(inputs: Inputs, question: Question) {
    return { answer: open(inputs).query(asMeant(question)), chains: open(inputs).chains() };
  },
  moment(inputs: Inputs, rehearsal: Rehearsal, at: number) {
    return { answer: replyAt(inputs, rehearsal, at), chains: open(inputs).chains() };
  },
  test(inputs: Inputs, testFiles: string[]) {
    const report = test(inputs.files, [...testFiles, ...inputs.paths], inputs.settings);
    return { ...report, chains: open(inputs).chains() };
  },
  merge(inputs: Inputs, options: MergeOptions) {
    const merged = open(inputs).merge(options);
    const name = resultName(inputs, options, merged.changes[0]?.file);
    const words = name && merged.text ? wordsOf(name, merged.text) : [];
    return { ...merged, words, diffs: merged.changes.map(unifiedDiff) };
  },
  migrate(inputs: Inputs, options: MigrateOptions) {
    const migrated = open(inputs).migrate(options);
    return { ...migrated, diffs: migrated.changes.map(unifiedDiff) };
  },
  /** The stock as a Corefile, and as changes to the user's own files if their form allows that. */
  stock(inputs: Inputs, platform: string) {
    return { corefile: stockCorefile(platform), changes: attempt(() => open(inputs).stockChanges(platform)).value };
  },
  /** `old` is the old side's files, or a release to move to. */
  diff(inputs: Inputs, old: Inputs | string, logs: Files) {
    const sides = typeof old === "string" ? [inputs, onRelease(inputs, old)] : [old, inputs];
    const diff = typeof old === "string" ? open(inputs).diffTo(old, {}, logs) : open(old).diff(open(inputs), {}, logs);
    return { ...diff, chains: sides.map((side) => (open(side).isEmpty() ? [] : open(side).chains())) };
  },
};

function onRelease(inputs: Inputs, coredns: string): Inputs {
  return { ...inputs, settings: { ...inputs.settings, coredns } };
}

export type JobName = keyof typeof jobs;
export type Arguments<Name extends JobName> = Parameters<(typeof jobs)[Name]>;
export type Value<Name extends JobName> = ReturnType<(typeof jobs)[Name]>;
