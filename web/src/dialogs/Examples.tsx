import { EXAMPLES } from "../examples";
import { useSession } from "../state/session";
import { parseWorkspace } from "../state/workspace";
import { Dialog, type DialogProps } from "./Dialog";

export function ExamplesDialog({ onClose }: DialogProps) {
  const { openNew } = useSession();
  return (
    <Dialog title="Examples" onClose={onClose}>
      <p class="muted">Each opens as a new workspace, and your own work is kept.</p>
      <ul class="rows">
        {EXAMPLES.map(({ title, summary, workspace }) => (
          <li>
            <button
              type="button"
              class="row"
              onClick={() => {
                onClose();
                openNew(title, parseWorkspace(workspace));
              }}
            >
              <strong>{title}</strong>
              <span class="muted">{summary}</span>
            </button>
          </li>
        ))}
      </ul>
    </Dialog>
  );
}
