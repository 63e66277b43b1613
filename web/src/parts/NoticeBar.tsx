import { useEffect } from "preact/hooks";
import { useSession } from "../state/session";
import { download } from "../storage/download";
import { IconButton } from "./Icon";

const SECONDS_SHOWN = 15;

export function NoticeBar() {
  const { notice, notify } = useSession();

  useEffect(() => {
    const timer = notice && !notice.isProblem ? setTimeout(() => notify(), SECONDS_SHOWN * 1000) : undefined;
    return () => clearTimeout(timer);
  }, [notice]);

  return (
    <div role="alert" class="notices">
      {notice && (
        <div class={notice.isProblem ? "notice problem" : "notice"}>
          <span>{notice.text}</span>
          {notice.action && (
            <button type="button" onClick={notice.action.run}>
              {notice.action.title}
            </button>
          )}
          <IconButton icon="close" label="Dismiss" onClick={() => notify()} />
        </div>
      )}
    </div>
  );
}

/** It cannot be dismissed, since it stays true until a write succeeds. */
export function StorageWarning() {
  const { keeper, workspace } = useSession();
  if (!keeper.isFailing) return null;
  return (
    <div role="alert" class="storage-warning">
      <span>
        <strong>Your latest work is only in this browser tab.</strong> The browser's storage is full or switched off.
        Delete a workspace to make room, or download the files before you leave.
      </span>
      <button type="button" onClick={() => download(keeper.open.name, workspace.files)}>
        Download the files
      </button>
    </div>
  );
}
