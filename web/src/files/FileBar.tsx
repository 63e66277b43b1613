// The name and the use of the file in the editor.
import { useAnalysis } from "../engine/analysis";
import { run } from "../engine/client";
import type { Use } from "../engine/inputs";
import { Picker } from "../parts/fields";
import { isFileName, withFileChanged, withoutFile } from "../state/files";
import { useSession } from "../state/session";
import { type File, ROLES, type Role } from "../state/workspace";

const TITLES: Record<Use, string> = {
  configuration: "configuration",
  cluster: "cluster objects",
  values: "values for templates",
  overlay: "overlay to merge",
  baseline: "old side of the diff",
  support: "imported or data file",
  tests: "policies and tests",
  log: "query log",
  searched: "part of the folder",
  unused: "nothing reads it",
  unreadable: "cannot be read",
};

export function FileBar({ file }: { file: File }) {
  const { workspace, act, actWithUndo, apply, notify, focusEditor } = useSession();
  const { reading, inputs } = useAnalysis();
  const use = reading.value?.uses[file.name];

  function rename(field: HTMLInputElement): void {
    // A tab may be named as a path in the container, but no file that coreplan is handed is absolute.
    const name = field.value.trim().replace(/^\/+/, "");
    const isTaken = workspace.files.some((other) => other.id !== file.id && other.name === name);
    field.value = file.name;
    if (isTaken || !isFileName(name)) {
      notify({ text: isTaken ? `There is already a file called ${name}.` : "That is no file name.", isProblem: true });
    } else if (name !== file.name) {
      act(`Renamed ${file.name} to ${name}`, { ...withFileChanged(workspace, file.id, { name }), active: name });
    }
  }

  function finishRenaming(event: KeyboardEvent): void {
    if (event.key !== "Enter") return;
    // The editor would otherwise get this key too.
    event.preventDefault();
    (event.currentTarget as HTMLInputElement).blur();
    focusEditor();
  }

  async function format(): Promise<void> {
    if (!inputs) return;
    const { value, failure } = await run("format", [inputs, file.name]);
    const problem = failure?.message ?? value?.unformatted[0]?.message;
    if (problem) notify({ text: `Not formatted: ${problem}`, isProblem: true });
    else if (value?.changes.length) apply(`Formatted ${file.name}`, value.changes);
    else notify({ text: `${file.name} is tidy already.` });
  }

  function titleOf(role: Role): string {
    if (role !== "auto") return TITLES[role];
    return file.role === "auto" && use ? `detect: ${file.text.trim() ? TITLES[use] : "empty"}` : "detect";
  }

  return (
    <div class="file-bar">
      <label class="field wide">
        <span>File</span>
        <input
          key={`${file.id} ${file.name}`}
          type="text"
          defaultValue={file.name}
          spellcheck={false}
          autocapitalize="off"
          onChange={(event) => rename(event.currentTarget)}
          onKeyDown={finishRenaming}
        />
      </label>
      <Picker
        label="Use as"
        value={file.role}
        choices={ROLES.map((role) => [role, titleOf(role)] as const)}
        onChange={(role) => act(`Changed the use of ${file.name}`, withFileChanged(workspace, file.id, { role }))}
      />
      <button type="button" class="quiet" disabled={use !== "configuration" && use !== "searched"} onClick={format}>
        Format
      </button>
      <button
        type="button"
        class="quiet"
        onClick={() => actWithUndo(`Closed ${file.name}`, withoutFile(workspace, file.id))}
      >
        Close
      </button>
    </div>
  );
}
