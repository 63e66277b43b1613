// The files, the editor and the findings.
import type { Finding } from "coreplan";
import { useRef } from "preact/hooks";
import { Editor } from "../editor/Editor";
import { useAnalysis } from "../engine/analysis";
import { run } from "../engine/client";
import { IconButton } from "../parts/Icon";
import { Tabs } from "../parts/Tabs";
import { activeFile, withNewFile } from "../state/files";
import { useSession } from "../state/session";
import type { File } from "../state/workspace";
import { download } from "../storage/download";
import { Findings } from "../views/Findings";
import { FileBar } from "./FileBar";
import { openChosenFolder, openFiles } from "./openFiles";

/** With more files than this, a list takes the place of the tabs. */
const MOST_TABS = 12;

function Chooser({ kind, onChoose }: { kind: "files" | "folder"; onChoose(files: globalThis.File[]): void }) {
  const input = useRef<HTMLInputElement>(null);

  function choose(): void {
    if (!input.current) return;
    input.current.webkitdirectory = kind === "folder";
    input.current.click();
  }

  return (
    <>
      <IconButton
        icon={kind === "folder" ? "folder" : "open"}
        label={kind === "folder" ? "Open a folder" : "Open files"}
        onClick={choose}
      />
      <input
        type="file"
        multiple
        hidden
        ref={input}
        onChange={({ currentTarget }) => {
          onChoose([...(currentTarget.files ?? [])]);
          currentTarget.value = "";
        }}
      />
    </>
  );
}

function FileTabs({ selected }: { selected: File }) {
  const { workspace, update } = useSession();
  const { reading, check } = useAnalysis();

  function worstIn(name: string): "error" | "warning" | undefined {
    if (reading.value?.uses[name] === "unreadable") return "error";
    const severities = check.value?.findings.filter(({ file }) => file === name).map(({ severity }) => severity);
    return (["error", "warning"] as const).find((severity) => severities?.includes(severity));
  }

  if (workspace.files.length > MOST_TABS) {
    return (
      <select
        class="file-list"
        aria-label="Files"
        value={selected.name}
        onChange={(event) => update({ active: event.currentTarget.value })}
      >
        {workspace.files.map(({ name }) => (
          <option key={name} value={name}>
            {worstIn(name) ? `${name} (has ${worstIn(name)}s)` : name}
          </option>
        ))}
      </select>
    );
  }
  const tabs = workspace.files.map(({ name }) => {
    const worst = worstIn(name);
    return { key: name, content: [name, worst && <span class={`dot ${worst}`} title={`has ${worst}s`} />] };
  });
  return (
    <Tabs id="file" label="Files" tabs={tabs} selected={selected.name} onSelect={(active) => update({ active })} />
  );
}

export function Source() {
  const session = useSession();
  const { workspace, keeper } = session;
  const { inputs } = useAnalysis();
  const file = activeFile(workspace);

  async function fix(finding: Finding): Promise<void> {
    if (!inputs) return;
    const { value, failure } = await run("apply", [inputs, finding]);
    if (failure) session.notify({ text: failure.message, isProblem: true });
    if (value) session.apply(`Fixed ${finding.rule}`, value);
  }

  function addFile(): void {
    const name = workspace.files.length === 0 ? "Corefile" : "untitled";
    session.act("Added a file", withNewFile(workspace, { name, text: "" }));
    session.focusEditor();
  }

  return (
    <section class="pane source" aria-label="Files">
      <div class="bar">
        {file ? <FileTabs selected={file} /> : <span class="tabs" />}
        <IconButton icon="plus" label="New file" onClick={addFile} />
        <Chooser kind="files" onChoose={(files) => openFiles(files, session)} />
        <Chooser kind="folder" onChoose={(files) => openChosenFolder(files, session)} />
        <IconButton
          icon="download"
          label="Download all files"
          onClick={() => download(keeper.open.name, workspace.files)}
        />
      </div>
      {file ? (
        <div class="file" id="file-panel" role="tabpanel" aria-label={file.name}>
          <Editor file={file} onFix={fix} />
          <FileBar file={file} />
        </div>
      ) : (
        <p class="file empty">Drop files or a folder here, add a file, or pick a platform to try its stock Corefile.</p>
      )}
      <Findings onFix={fix} />
    </section>
  );
}
