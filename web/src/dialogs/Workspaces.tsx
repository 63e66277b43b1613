import { useState } from "preact/hooks";
import { useSession } from "../state/session";
import { parseWorkspace } from "../state/workspace";
import type { Listed } from "../storage/keeper";
import { Dialog, type DialogProps, Time, useStored } from "./Dialog";

const BLANK = { files: [{ name: "Corefile", text: "" }], question: { name: "example.org" } };

function Row({ entry, onOpen, onDelete }: { entry: Listed; onOpen(): void; onDelete(): void }) {
  const [isDeleting, setDeleting] = useState(false);
  return (
    <li>
      <button type="button" class="row" onClick={onOpen}>
        <strong>{entry.name}</strong>
        <Time at={entry.at} />
      </button>
      <button
        type="button"
        class="quiet"
        aria-label={isDeleting ? undefined : `Delete ${entry.name}`}
        onClick={() => setDeleting(!isDeleting)}
      >
        {isDeleting ? "Keep it" : "Delete"}
      </button>
      {isDeleting && (
        <p class="confirmation">
          Its files and its history cannot be brought back.
          <button type="button" class="danger" onClick={onDelete}>
            Delete for good
          </button>
        </p>
      )}
    </li>
  );
}

export function WorkspacesDialog({ onClose }: DialogProps) {
  const session = useSession();
  const { keeper, notify } = session;
  const [deletions, setDeletions] = useState(0);
  const entries = useStored(() => keeper.list(), deletions);
  const others = entries?.filter((entry) => entry.id !== keeper.open.id);

  function rename(field: HTMLInputElement): void {
    const name = field.value.trim();
    if (name) session.renameWorkspace(name);
    else field.value = keeper.open.name;
  }

  function openBlank(): void {
    onClose();
    session.openNew("Untitled", parseWorkspace(BLANK));
    session.focusEditor();
  }

  function fail(text: string): void {
    onClose();
    notify({ text, isProblem: true });
  }

  async function open({ id, name }: Listed): Promise<void> {
    try {
      session.open(await keeper.track(id));
      onClose();
    } catch {
      fail(`“${name}” could not be read from the browser's storage.`);
    }
  }

  async function remove({ id, name }: Listed): Promise<void> {
    await keeper.delete(id).catch(() => fail(`The browser did not delete “${name}”.`));
    setDeletions((count) => count + 1);
  }

  return (
    <Dialog title="Workspaces" onClose={onClose}>
      <div class="dialog-form">
        <label class="field wide">
          <span>This workspace</span>
          <input type="text" defaultValue={keeper.open.name} onChange={(event) => rename(event.currentTarget)} />
        </label>
        <button type="button" onClick={openBlank}>
          New workspace
        </button>
      </div>
      <ul class="rows" aria-label="Other workspaces" aria-busy={others === undefined}>
        {others?.map((entry) => (
          <Row key={entry.id} entry={entry} onOpen={() => open(entry)} onDelete={() => remove(entry)} />
        ))}
      </ul>
      <p class="muted">
        {others?.length === 0 && "There is no other workspace yet. "}
        Workspaces are kept in this browser, and are saved as you type.
      </p>
    </Dialog>
  );
}
