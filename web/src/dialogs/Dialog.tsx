import type { ComponentChildren } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { IconButton } from "../parts/Icon";

export interface DialogProps {
  onClose(): void;
}

/** A modal dialog, which is open for as long as it is rendered. */
export function Dialog({ title, onClose, children }: DialogProps & { title: string; children: ComponentChildren }) {
  const dialog = useRef<HTMLDialogElement>(null);

  useLayoutEffect(() => {
    const element = dialog.current;
    element?.setAttribute("closedby", "any");
    element?.showModal();
    // Closing it, unlike removing it, gives the focus back.
    return () => element?.close();
  }, []);

  return (
    <dialog ref={dialog} aria-label={title} onClose={onClose}>
      <div class="dialog-title">
        <h2>{title}</h2>
        <IconButton icon="close" label="Close the dialog" onClick={onClose} />
      </div>
      {children}
    </dialog>
  );
}

/** What `read` gives, which is read again when `key` changes. It is null if reading failed. */
export function useStored<T>(read: () => Promise<T>, key: unknown): T | null | undefined {
  const [value, setValue] = useState<T | null>();
  useEffect(() => {
    read().then(setValue, () => setValue(null));
  }, [key]);
  return value;
}

const TIME = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export function Time({ at }: { at: number }) {
  return <time dateTime={new Date(at).toISOString()}>{TIME.format(at)}</time>;
}
