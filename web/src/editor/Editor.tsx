import { isolateHistory } from "@codemirror/commands";
import { setDiagnostics } from "@codemirror/lint";
import { EditorState } from "@codemirror/state";
import { EditorView } from "@codemirror/view";
import type { Finding } from "coreplan";
import { useLayoutEffect, useRef } from "preact/hooks";
import { run } from "../engine/client";
import type { Value } from "../engine/jobs";
import { useJob } from "../engine/useJob";
import { withFiles } from "../state/files";
import { inputsOf } from "../state/inputs";
import { useSession } from "../state/session";
import type { File } from "../state/workspace";
import { assistance, diagnostic } from "./assist";
import { changeBetween, setup } from "./setup";
import { setWords } from "./words";

interface Props {
  file: File;
  /** Absent while the text is being checked. */
  checked?: Pick<Value<"check">, "findings" | "ranges">;
  onFix(finding: Finding): void;
}

export function Editor({ file, checked, onFix }: Props) {
  const { workspace, update, shown, show } = useSession();
  const inputs = inputsOf(workspace, file.role === "baseline" ? "baseline" : "configuration");
  const words = useJob("highlight", [inputs, file.name]);
  const host = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);
  // Each file keeps its history and cursor while another is open.
  const states = useRef(new Map<string, EditorState>());
  const latest = useRef({ file, inputs, onFix });
  latest.current = { file, inputs, onFix };

  useLayoutEffect(() => {
    if (!host.current) return;
    // In a shadow root CodeMirror needs no inline style sheet, which the page's policy forbids.
    const root = host.current.shadowRoot ?? host.current.attachShadow({ mode: "open" });
    const report = EditorView.updateListener.of(({ docChanged, state }) => {
      const text = docChanged ? state.doc.toString() : undefined;
      if (text === undefined || text === latest.current.file.text) return;
      latest.current.file = { ...latest.current.file, text };
      update((current) => withFiles(current, [latest.current.file]));
    });
    const extensions = [setup(file.name), assistance(file.name, () => latest.current.inputs), report];
    const state = states.current.get(file.name) ?? EditorState.create({ doc: file.text, extensions });
    const opened = new EditorView({ state, parent: root, root });
    view.current = opened;
    return () => {
      states.current.set(file.name, opened.state);
      opened.destroy();
    };
  }, [file.name]);

  useLayoutEffect(() => {
    const text = view.current?.state.doc.toString() ?? "";
    if (text === file.text) return;
    view.current?.dispatch({ changes: changeBetween(text, file.text), annotations: isolateHistory.of("full") });
  }, [file.name, file.text]);

  useLayoutEffect(() => {
    if (words.value && !words.isPending) view.current?.dispatch({ effects: setWords.of(words.value) });
  }, [words.value, words.isPending]);

  useLayoutEffect(() => {
    if (!checked || !view.current) return;
    const diagnostics = checked.findings.flatMap((finding, index) => {
      const range = checked.ranges[index];
      return range && finding.file === file.name ? diagnostic(finding, range, () => latest.current.onFix(finding)) : [];
    });
    view.current.dispatch(setDiagnostics(view.current.state, diagnostics));
  }, [checked, file.name]);

  useLayoutEffect(() => {
    if (shown?.file !== file.name) return;
    const asked = view.current?.state.doc;
    run("range", [inputs, shown]).then(({ value: range }) => {
      show(undefined);
      if (!range || !view.current || view.current.state.doc !== asked) return;
      const effects = EditorView.scrollIntoView(range.from, { y: "center" });
      view.current.dispatch({ selection: { anchor: range.to, head: range.from }, effects });
      view.current.focus();
    });
  }, [shown, file.name]);

  return <div class="editor" ref={host} />;
}
