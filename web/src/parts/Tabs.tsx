import type { ComponentChild } from "preact";
import { useEffect, useRef } from "preact/hooks";

interface Props<Key> {
  /** The panel's id is this with `-panel`. */
  id: string;
  label: string;
  tabs: { key: Key; content: ComponentChild }[];
  selected: Key;
  onSelect(key: Key): void;
}

export function Tabs<Key extends string>({ id, label, tabs, selected, onSelect }: Props<Key>) {
  const list = useRef<HTMLDivElement>(null);
  const at = tabs.findIndex((tab) => tab.key === selected);

  useEffect(() => {
    const tab = list.current?.children[at];
    if (tab instanceof HTMLElement) list.current?.scrollTo({ left: tab.offsetLeft - 48 });
  }, [at]);

  function move(event: KeyboardEvent): void {
    const step = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: -1 }[event.key];
    if (step === undefined) return;
    event.preventDefault();
    const tab = list.current?.children[(step + tabs.length) % tabs.length] as HTMLElement;
    tab.focus();
    tab.click();
  }

  return (
    <div class={`tabs ${id}-tabs`} role="tablist" aria-label={label} ref={list} onKeyDown={move}>
      {tabs.map(({ key, content }) => (
        <button
          key={key}
          type="button"
          role="tab"
          aria-selected={key === selected}
          aria-controls={`${id}-panel`}
          tabIndex={key === selected ? 0 : -1}
          onClick={() => onSelect(key)}
        >
          {content}
        </button>
      ))}
    </div>
  );
}
