import { useState } from "preact/hooks";
import { Paged } from "../parts/results";
import { withNewFile } from "../state/files";
import { useSession } from "../state/session";
import type { File } from "../state/workspace";
import type { Moment } from "../storage/database";
import { Dialog, type DialogProps, Time, useStored } from "./Dialog";

/** The files of one version that differ from the present ones. */
function Differences({ moment, onClose }: DialogProps & { moment: Moment }) {
  const { workspace, keeper, actWithUndo } = useSession();
  const version = useStored(() => keeper.version(moment.id), moment.id);
  if (version === undefined) return <p aria-busy="true" />;
  if (version === null) return <p class="failure">This version could not be read from the browser's storage.</p>;

  const isPresent = (file: File) => workspace.files.some(({ name, text }) => name === file.name && text === file.text);
  const differing = version.files.filter((file) => !isPresent(file));

  function reopen({ name, text, role }: File): void {
    onClose();
    actWithUndo(`Reopened ${name}`, (latest) => withNewFile(latest, { name, text, role }));
  }

  function restore(): void {
    onClose();
    actWithUndo("Restored an earlier version", version ?? {});
  }

  return (
    <div class="version">
      {differing.map((file) => (
        <div>
          <div class="heading">
            <h3>{file.name}</h3>
            <button type="button" class="quiet" aria-label={`Reopen ${file.name}`} onClick={() => reopen(file)}>
              Reopen in a new tab
            </button>
          </div>
          {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
          <pre class="code" tabIndex={0}>
            {file.text}
          </pre>
        </div>
      ))}
      {differing.length === 0 && <p class="muted">Each of its files is the same now.</p>}
      <button type="button" class="fix" onClick={restore}>
        Restore this version
      </button>
    </div>
  );
}

function Row({ moment, onClose }: DialogProps & { moment: Moment }) {
  const [isOpen, setOpen] = useState(false);
  return (
    <li class="disclosure">
      <details onToggle={(event) => setOpen(event.currentTarget.open)}>
        <summary>
          <span class="what">{moment.label}</span>
          <Time at={moment.at} />
        </summary>
        {isOpen && <Differences moment={moment} onClose={onClose} />}
      </details>
    </li>
  );
}

export function HistoryDialog({ onClose }: DialogProps) {
  const { keeper } = useSession();
  const moments = useStored(() => keeper.history(), keeper.open.id);
  return (
    <Dialog title="History" onClose={onClose}>
      <p class="muted">
        {moments?.length === 0
          ? "Nothing in this workspace has changed yet."
          : "Each line is the workspace as it was after that step. Restoring one keeps all the others."}
      </p>
      <ul aria-busy={moments === undefined}>
        <Paged items={moments ?? []}>{(moment) => <Row key={moment.id} moment={moment} onClose={onClose} />}</Paged>
      </ul>
    </Dialog>
  );
}
