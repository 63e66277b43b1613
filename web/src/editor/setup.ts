import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { yamlLanguage } from "@codemirror/lang-yaml";
import { indentUnit } from "@codemirror/language";
import { lintGutter, nextDiagnostic } from "@codemirror/lint";
import { searchKeymap } from "@codemirror/search";
import { EditorState, type Extension } from "@codemirror/state";
import {
  EditorView,
  highlightActiveLine,
  highlightSpecialChars,
  keymap,
  lineNumbers,
  placeholder,
} from "@codemirror/view";
import { newLine, outdentClosingBrace } from "./indent";
import { theme } from "./theme";
import { highlighting } from "./words";

/** Chromium would join the lines by way of inline styles, which the page's policy forbids. */
function typeOverSelection({ inputType, data }: InputEvent, view: EditorView): boolean {
  if (inputType !== "insertText" || data === null || view.state.selection.main.empty) return false;
  view.dispatch(view.state.replaceSelection(data), { userEvent: "input.type", scrollIntoView: true });
  return true;
}

export const setup: Extension = [
  lintGutter(),
  lineNumbers(),
  highlightActiveLine(),
  highlightSpecialChars(),
  history(),
  // Tab is left to move the focus.
  keymap.of([
    { key: "Enter", run: newLine },
    { key: "F8", run: nextDiagnostic },
    ...defaultKeymap,
    ...historyKeymap,
    ...searchKeymap,
  ]),
  outdentClosingBrace,
  EditorView.domEventHandlers({
    // The page opens dropped files in tabs.
    drop: (event) => Boolean(event.dataTransfer?.files.length),
    beforeinput: typeOverSelection,
  }),
  highlighting,
  theme,
];

const USUAL_HINT = "Paste a Corefile, a ConfigMap, Helm values or Terraform, or drop files or a folder here.";
const HINTS: [RegExp, string][] = [
  [/hosts$/i, "Paste the hosts file. Each line is an address and its names, such as: 10.0.0.9 nas.example.test"],
  [/resolv\.conf$/, "Paste the resolv.conf that CoreDNS sees, with lines such as: nameserver 10.0.0.53"],
  [/(^|\/)db\.|\.(db|zone)$/, "Paste the zone file."],
  [/\.(override|server)$/, "Paste the lines that the Corefile imports."],
  [/^cluster/, "Paste what this prints: kubectl get services,endpointslices,pods -A -o yaml"],
];

/** What depends on the file's name. */
export function forName(name: string): Extension {
  const isYaml = /\.(ya?ml|json)$/i.test(name);
  return [
    placeholder(HINTS.find(([pattern]) => pattern.test(name))?.[1] ?? USUAL_HINT),
    isYaml ? yamlLanguage : EditorState.languageData.of(() => [{ commentTokens: { line: "#" } }]),
    indentUnit.of(isYaml ? "  " : "    "),
    EditorView.contentAttributes.of({ "aria-label": `Text of ${name}`, tabindex: "0" }),
  ];
}
