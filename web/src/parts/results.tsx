// Pieces that every view's results are made of.
import type { Highlight, MaybeLocation } from "coreplan";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { WORD_STYLES } from "../editor/words";
import type { Progress } from "../engine/useJob";
import { isBlank } from "../state/files";
import { useSession } from "../state/session";
import { Located } from "./Located";
import { capitalised, Prose } from "./Prose";

export type Tone = "good" | "error" | "warning" | "note" | "violet" | "plain";

export function Badge({ tone, children }: { tone: Tone; children: ComponentChildren }) {
  return <span class={`badge ${tone}`}>{children}</span>;
}

/** A job's value as `children` draw it, or its failure. */
export function Outcome<T>({ job, children }: { job: Progress<T>; children(value: T): ComponentChildren }) {
  const { value, failure, isPending, retry } = job;
  if (isBlank(useSession().workspace)) return <p class="outcome empty">There is no Corefile yet.</p>;
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
    <div class="outcome" aria-busy={isPending} tabIndex={0}>
      {value !== undefined && children(value)}
      {failure && (
        <div class="failure" role="status">
          <p>
            <Prose text={failure.message} />
          </p>
          {failure.help && (
            <p class="muted">
              <Prose text={capitalised(failure.help)} />
            </p>
          )}
          {failure.kind === "engine" && (
            <button type="button" onClick={retry}>
              Try again
            </button>
          )}
        </div>
      )}
      {value === undefined && !failure && isPending && <p class="empty">Working…</p>}
    </div>
  );
}

const PAGE = 50;

/** The items of a list, a page at a time, so that thousands do not hold up typing. */
export function Paged<T>({ items, children }: { items: T[]; children(item: T): ComponentChildren }) {
  const [most, setMost] = useState(PAGE);
  return (
    <>
      {items.slice(0, most).map(children)}
      {items.length > most && (
        <li>
          <button type="button" class="quiet" onClick={() => setMost(most * 2)}>
            Show more of the other {items.length - most}
          </button>
        </li>
      )}
    </>
  );
}

export function Section({
  title,
  action,
  children,
}: {
  title: string;
  action?: ComponentChildren;
  children: ComponentChildren;
}) {
  return (
    <div class="section">
      <div class="heading">
        <h2>{title}</h2>
        {action}
      </div>
      {children}
    </div>
  );
}

type Remark = string | (MaybeLocation & ({ message: string } | { text: string }));

export function Remarks({ title, remarks, tone = "plain" }: { title: string; remarks: Remark[]; tone?: Tone }) {
  if (remarks.length === 0) return null;
  return (
    <Section title={title}>
      <ul class={`remarks ${tone}`}>
        <Paged items={remarks}>
          {(it) => (
            <li>
              <Located at={typeof it === "string" ? {} : it}>
                <Prose text={typeof it === "string" ? it : "text" in it ? it.text : it.message} />
              </Located>
            </li>
          )}
        </Paged>
      </ul>
    </Section>
  );
}

export function Code({ text, words }: { text: string; words: Highlight[] }) {
  const parts = words.flatMap((word, index) => [
    text.slice(words[index - 1]?.to ?? 0, word.from),
    <span style={WORD_STYLES[word.kind]}>{text.slice(word.from, word.to)}</span>,
  ]);
  return <pre class="code">{[...parts, text.slice(words.at(-1)?.to ?? 0)]}</pre>;
}

export function TextDiff({ diff }: { diff: string }) {
  const kinds: Record<string, string> = { "+": "added", "-": "removed", "@": "hunk", "\\": "hunk" };
  // The first two lines name the file.
  const lines = diff.replace(/\n$/, "").split("\n").slice(2);
  return (
    <pre class="code text-diff">
      {lines.map((line) => (
        <span class={kinds[line.charAt(0)]}>{`${line}\n`}</span>
      ))}
    </pre>
  );
}
