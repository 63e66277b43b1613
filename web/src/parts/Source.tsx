// The files, the editor and the findings.
import type { FileChange, Finding } from "coreplan";
import { useRef } from "preact/hooks";
import { Editor } from "../editor/Editor";
import { type Failure, run } from "../engine/client";
import type { Inputs, Value } from "../engine/jobs";
import type { Progress } from "../engine/useJob";
import { activeFile, withChanges, withNewFile } from "../state/files";
import { inputsOf } from "../state/inputs";
import { useSession } from "../state/session";
import type { File, Role } from "../state/workspace";
import { Findings } from "../views/Findings";
import { Picker } from "./fields";
import { IconButton } from "./Icon";
import { openFiles } from "./openFiles";
import { Tabs } from "./Tabs";

const USES: [Role, string][] = [
  ["configuration", "configuration"],
  ["cluster", "cluster objects"],
  ["overlay", "overlay to merge"],
  ["baseline", "old side of the diff"],
  ["support", "imported or data file"],
];

const NOTHING = { findings: [], ranges: [] };

function FileBar({ file, onFormat }: { file: File; onFormat(): void }) {
  const { workspace, update, notify } = useSession();
  const replace = (next: File) =>
    update({ files: workspace.files.map((it) => (it === file ? next : it)), active: next.name });

  function rename(field: HTMLInputElement): void {
    const name = field.value.trim();
    const isTaken = workspace.files.some((it) => it !== file && it.name === name);
    if (isTaken || name.split("/").some((part) => ["", ".", "..", "-"].includes(part))) {
      field.value = file.name;
      notify({ text: isTaken ? `There is already a file called ${name}.` : "That is no file name.", isProblem: true });
    } else {
      replace({ ...file, name });
    }
  }

  return (
    <div class="file-bar">
      <label class="field wide">
        <span>File</span>
        <input
          key={file.name}
          type="text"
          defaultValue={file.name}
          spellcheck={false}
          onChange={(e) => rename(e.currentTarget)}
        />
      </label>
      <Picker label="Use as" value={file.role} choices={USES} onChange={(role) => replace({ ...file, role })} />
      {file.role === "configuration" && (
        <button type="button" class="quiet" onClick={onFormat}>
          Format
        </button>
      )}
      <button
        type="button"
        class="quiet"
        onClick={() => update({ files: workspace.files.filter((it) => it !== file) }, `Closed ${file.name}.`)}
      >
        Close
      </button>
    </div>
  );
}

export function Source({ check, inputs }: { check: Progress<Value<"check">>; inputs: Inputs }) {
  const session = useSession();
  const { workspace, update, notify } = session;
  const file = activeFile(workspace);
  const chooser = useRef<HTMLInputElement>(null);

  function change(changes: FileChange[] | undefined, failure: Failure | undefined): void {
    if (failure) notify({ text: failure.message, isProblem: true });
    if (changes?.[0]) update((latest) => ({ ...withChanges(latest, changes), active: changes[0]?.file ?? "" }));
  }

  async function fix(finding: Finding): Promise<void> {
    const { value, failure } = await run("apply", [inputs, finding]);
    change(value, failure);
  }

  async function format(name: string): Promise<void> {
    const { value, failure } = await run("format", [inputsOf(workspace), name]);
    change(value?.changes, failure);
    if (value?.unformatted[0]) notify({ text: `Not formatted: ${value.unformatted[0].message}`, isProblem: true });
  }

  const tab = ({ name }: File) => {
    const severities = check.value?.findings.filter((it) => it.file === name).map((it) => it.severity);
    const worst = (["error", "warning"] as const).find((severity) => severities?.includes(severity));
    return { key: name, content: [name, worst && <span class={`dot ${worst}`} title={`has ${worst}s`} />] };
  };
  const addFile = () => update(withNewFile(workspace, { name: "Corefile", text: "", role: "configuration" }));

  return (
    <section class="pane source" aria-label="Files">
      <div class="bar">
        {file && (
          <Tabs
            id="file"
            label="Files"
            tabs={workspace.files.map(tab)}
            selected={file.name}
            onSelect={(active) => update({ active })}
          />
        )}
        <IconButton icon="plus" label="New file" onClick={addFile} />
        <IconButton icon="open" label="Open files" onClick={() => chooser.current?.click()} />
        <input
          type="file"
          multiple
          hidden
          ref={chooser}
          onChange={({ currentTarget }) => {
            openFiles([...(currentTarget.files ?? [])], session);
            currentTarget.value = "";
          }}
        />
      </div>
      {file ? (
        <div class="file" id="file-panel" role="tabpanel" aria-label={file.name}>
          <Editor file={file} checked={check.isPending ? undefined : (check.value ?? NOTHING)} onFix={fix} />
          <FileBar file={file} onFormat={() => format(file.name)} />
        </div>
      ) : (
        <p class="file empty">Drop files here, add one, or pick a platform to try its stock Corefile.</p>
      )}
      <Findings check={check} inputs={inputs} onFix={fix} />
    </section>
  );
}
