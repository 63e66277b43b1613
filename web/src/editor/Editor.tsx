import { isolateHistory } from "@codemirror/commands";
import { setDiagnostics } from "@codemirror/lint";
import { Compartment, EditorState } from "@codemirror/state";
import { EditorView, type ViewUpdate } from "@codemirror/view";
import type { Finding } from "coreplan";
import { useLayoutEffect, useRef } from "preact/hooks";
import { useAnalysis } from "../engine/analysis";
import type { Inputs, Reading } from "../engine/inputs";
import { useJob } from "../engine/useJob";
import { useSession } from "../state/session";
import { changeBetween } from "../state/typing";
import type { File } from "../state/workspace";
import { assistance } from "./assist";
import { failureDiagnostic, findingDiagnostic, rangeOf } from "./diagnostics";
import { forName, setup } from "./setup";
import { setWords } from "./words";

/** It holds what depends on the file's name, which can change while the editor's history goes on. */
const naming = new Compartment();

/** The project in which the engine looks for the words of `file`. */
function inputsFor(file: File, { inputs, uses, oldPaths }: Reading): Inputs {
  return uses[file.name] === "baseline" ? { ...inputs, paths: oldPaths } : inputs;
}

function replacesAll({ changes, startState }: ViewUpdate): boolean {
  let kept = "";
  changes.iterGaps((from, _, length) => {
    kept += startState.sliceDoc(from, from + length);
  });
  return !kept.trim();
}

export function Editor({ file, onFix }: { file: File; onFix(finding: Finding): void }) {
  const session = useSession();
  const { reading, check } = useAnalysis();
  const inputs = reading.value && inputsFor(file, reading.value);
  const isRead = !reading.isPending && inputs?.files[file.name] === file.text;
  const words = useJob("highlight", inputs && [inputs, file.name]);
  const host = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);
  // Each file keeps its history and cursor while another is open.
  const states = useRef(new Map<string, EditorState>());
  const latest = useRef({ name: file.name, inputs, onFix });
  latest.current = { name: file.name, inputs, onFix };

  useLayoutEffect(() => {
    if (!host.current) return;
    // In a shadow root CodeMirror needs no inline style sheet, which the page's policy forbids.
    const root = host.current.shadowRoot ?? host.current.attachShadow({ mode: "open" });
    const report = EditorView.updateListener.of((update) => {
      if (!update.docChanged) return;
      const text = update.state.doc.toString();
      if (text === session.workspace.files.find(({ id }) => id === file.id)?.text) return;
      session.type(file.id, { text, replacesAll: replacesAll(update) });
    });
    const extensions = [setup, naming.of([]), assistance(() => latest.current), report];
    const state = states.current.get(file.id) ?? EditorState.create({ doc: file.text, extensions });
    const opened = new EditorView({ state, parent: root, root });
    view.current = opened;
    return () => {
      states.current.set(file.id, opened.state);
      opened.destroy();
    };
  }, [file.id]);

  useLayoutEffect(() => {
    view.current?.dispatch({ effects: naming.reconfigure(forName(file.name)) });
  }, [file.id, file.name]);

  useLayoutEffect(() => {
    const text = view.current?.state.doc.toString() ?? "";
    if (text === file.text) return;
    view.current?.dispatch({ changes: changeBetween(text, file.text), annotations: isolateHistory.of("full") });
  }, [file.id, file.text]);

  useLayoutEffect(() => {
    if (isRead && !words.isPending) view.current?.dispatch({ effects: setWords.of(words.value ?? []) });
  }, [isRead, words.value, words.isPending]);

  useLayoutEffect(() => {
    if (!isRead || check.isPending || !view.current) return;
    const { doc } = view.current.state;
    const findings = check.value?.findings.filter((finding) => finding.file === file.name) ?? [];
    const failures = [...(reading.value?.unreadable ?? []), ...(check.failure ? [check.failure] : [])];
    const diagnostics = [
      ...findings.map((finding) => findingDiagnostic(doc, finding, () => latest.current.onFix(finding))),
      ...failures.flatMap((failure) => failureDiagnostic(doc, failure, file.name) ?? []),
    ];
    view.current.dispatch(setDiagnostics(view.current.state, diagnostics));
  }, [isRead, reading.value, check.value, check.isPending, file.id]);

  useLayoutEffect(() => {
    const { wanted } = session;
    if (!wanted || !view.current) return;
    session.wanted = undefined;
    if (wanted.place?.file === file.name) {
      const { from, to } = rangeOf(view.current.state.doc, wanted.place);
      const effects = EditorView.scrollIntoView(from, { y: "center" });
      view.current.dispatch({ selection: { anchor: to, head: from }, effects });
    }
    // On a phone the editor may be far above the result that was tapped.
    host.current?.scrollIntoView({ block: "nearest" });
    view.current.focus();
  });

  return <div class="editor" ref={host} />;
}
