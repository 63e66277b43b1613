// Highlighting, from the words that the engine found.
import { Prec, StateEffect, StateField } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView } from "@codemirror/view";
import type { Highlight, WordKind } from "coreplan";

export const WORD_STYLES: Record<WordKind, Record<string, string>> = {
  comment: { color: "var(--faint)" },
  key: { color: "var(--violet)", fontWeight: "650" },
  plugin: { color: "var(--accent)", fontWeight: "600" },
  option: { color: "var(--blue)" },
  keyword: { color: "var(--violet)" },
  number: { color: "var(--rust)" },
  string: { color: "var(--good)" },
  variable: { color: "var(--warning)" },
  brace: { color: "var(--faint)" },
  argument: { color: "var(--ink)" },
};

export const setWords = StateEffect.define<Highlight[]>();

const mark = ({ kind, from, to }: Highlight) => Decoration.mark({ class: `word-${kind}` }).range(from, to);

/** Until new words come, the old ones move with the text. */
const marks = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update(old, transaction) {
    const words = transaction.effects.find((effect) => effect.is(setWords))?.value;
    return words
      ? Decoration.set(words.filter(({ from, to }) => from < to).map(mark), true)
      : old.map(transaction.changes);
  },
  provide: (field) => Prec.highest(EditorView.decorations.from(field)),
});

export const highlighting = [
  marks,
  EditorView.theme(Object.fromEntries(Object.entries(WORD_STYLES).map(([kind, style]) => [`.word-${kind}`, style]))),
];
