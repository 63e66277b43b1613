import { defaultKeymap, history, historyKeymap, insertNewlineKeepIndent } from "@codemirror/commands";
import { yamlLanguage } from "@codemirror/lang-yaml";
import { indentUnit } from "@codemirror/language";
import { lintGutter, nextDiagnostic } from "@codemirror/lint";
import { searchKeymap } from "@codemirror/search";
import { type ChangeSpec, EditorState, type Extension } from "@codemirror/state";
import {
  EditorView,
  highlightActiveLine,
  highlightSpecialChars,
  keymap,
  lineNumbers,
  placeholder,
} from "@codemirror/view";
import { theme } from "./theme";
import { highlighting } from "./words";

/** Chromium would join the lines by way of inline styles, which the page's policy forbids. */
function typeOverSelection({ inputType, data }: InputEvent, view: EditorView): boolean {
  if (inputType !== "insertText" || data === null || view.state.selection.main.empty) return false;
  view.dispatch(view.state.replaceSelection(data), { userEvent: "input.type", scrollIntoView: true });
  return true;
}

/** Tab is left to move the focus. */
export function setup(file: string): Extension {
  const isYaml = /\.(ya?ml|json)$/i.test(file);
  return [
    lintGutter(),
    lineNumbers(),
    highlightActiveLine(),
    highlightSpecialChars(),
    history(),
    placeholder("Paste a Corefile, a ConfigMap, Helm values or Terraform, or drop files here."),
    isYaml ? yamlLanguage : EditorState.languageData.of(() => [{ commentTokens: { line: "#" } }]),
    indentUnit.of(isYaml ? "  " : "    "),
    keymap.of([
      { key: "Enter", run: insertNewlineKeepIndent },
      { key: "F8", run: nextDiagnostic },
      ...defaultKeymap,
      ...historyKeymap,
      ...searchKeymap,
    ]),
    EditorView.domEventHandlers({
      // The page opens dropped files in tabs.
      drop: (event) => Boolean(event.dataTransfer?.files.length),
      beforeinput: typeOverSelection,
    }),
    EditorView.contentAttributes.of({ "aria-label": `Text of ${file}`, tabindex: "0" }),
    highlighting,
    theme,
  ];
}

/** One change that keeps what the texts share at each end, and with that the cursor and the scroll position. */
export function changeBetween(before: string, after: string): ChangeSpec {
  const shortest = Math.min(before.length, after.length);
  let head = 0;
  while (head < shortest && before[head] === after[head]) head++;
  let tail = 0;
  while (head + tail < shortest && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  return { from: head, to: before.length - tail, insert: after.slice(head, after.length - tail) };
}
