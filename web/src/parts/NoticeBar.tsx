import { useEffect } from "preact/hooks";
import { useSession } from "../state/session";
import { IconButton } from "./Icon";

const SECONDS_SHOWN = 12;

export function NoticeBar() {
  const { notice, notify, update } = useSession();

  useEffect(() => {
    const timer = notice && !notice.isProblem ? setTimeout(() => notify(), SECONDS_SHOWN * 1000) : undefined;
    return () => clearTimeout(timer);
  }, [notice]);

  function undo(): void {
    update(notice?.undo ?? {});
    notify();
  }

  return (
    <div role="alert">
      {notice && (
        <div class={notice.isProblem ? "notice problem" : "notice"}>
          <span>{notice.text}</span>
          {notice.undo && (
            <button type="button" onClick={undo}>
              Undo
            </button>
          )}
          <IconButton icon="close" label="Dismiss" onClick={() => notify()} />
        </div>
      )}
    </div>
  );
}
