// Indentation by braces, which holds for a Corefile wherever it stands.
import { indentUnit } from "@codemirror/language";
import type { EditorState, Line } from "@codemirror/state";
import { type Command, EditorView } from "@codemirror/view";

/** A Corefile's own step, which it keeps inside YAML. */
const BLOCK_STEP = "    ";

function indentationOf(text: string): string {
  return /^[ \t]*/.exec(text)?.[0] ?? "";
}

function withoutComment(text: string): string {
  return text.replace(/(^|\s)#.*/, "").trim();
}

/** The step by which the file's first block is indented, since people use tabs, two spaces or four. */
function blockStep({ doc }: EditorState): string {
  let opening: string | undefined;
  for (const text of doc.iterLines()) {
    const step = opening === undefined ? "" : indentationOf(text).slice(opening.length);
    if (step && text.trim()) return step;
    opening = withoutComment(text).endsWith("{") ? indentationOf(text) : undefined;
  }
  return BLOCK_STEP;
}

/** What a new line after `before` adds to the indentation. */
function stepAfter(state: EditorState, before: string): string {
  const code = withoutComment(before);
  if (code.endsWith("{")) return blockStep(state);
  // A key of YAML, or the start of a block of text.
  return /:( [|>][+-]?)?$/.test(code) ? state.facet(indentUnit) : "";
}

export const newLine: Command = (view) => {
  const { state } = view;
  const { from, to } = state.selection.main;
  const line = state.doc.lineAt(from);
  const before = state.sliceDoc(line.from, from);
  const after = state.sliceDoc(to, state.doc.lineAt(to).to);
  const indentation = indentationOf(before);
  const step = stepAfter(state, before);
  const opened = `\n${indentation}${step}`;
  // Between a pair of braces, the closing one gets a line of its own.
  const closing = step && after.trimStart().startsWith("}") ? `\n${indentation}` : "";
  const changes = { from, to: before.trim() ? to + indentationOf(after).length : to, insert: opened + closing };
  view.dispatch({ changes, selection: { anchor: from + opened.length }, scrollIntoView: true, userEvent: "input" });
  return true;
};

/** The line whose `{` a `}` on `line` would close. */
function openingLine({ doc }: EditorState, line: Line): Line | undefined {
  let depth = 1;
  for (let number = line.number - 1; number >= 1; number--) {
    const code = withoutComment(doc.line(number).text);
    if (code.endsWith("{")) depth--;
    if (depth === 0) return doc.line(number);
    if (code.startsWith("}")) depth++;
  }
  return undefined;
}

/** A `}` that starts a line moves out to its block's first line. */
export const outdentClosingBrace = EditorView.inputHandler.of((view, from, to, text) => {
  const line = view.state.doc.lineAt(from);
  if (text !== "}" || view.state.sliceDoc(line.from, from).trim()) return false;
  const opening = openingLine(view.state, line);
  if (!opening) return false;
  const insert = `${indentationOf(opening.text)}}`;
  const selection = { anchor: line.from + insert.length };
  view.dispatch({ changes: { from: line.from, to, insert }, selection, userEvent: "input.type" });
  return true;
});
