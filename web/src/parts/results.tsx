// Pieces that every view's results are made of.
import type { Highlight, MaybeLocation } from "coreplan";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { WORD_STYLES } from "../editor/words";
import { Located } from "./Located";
import { Prose, withoutFlags } from "./Prose";

export type Tone = "good" | "error" | "warning" | "note" | "violet" | "plain";

export function Badge({ tone, children }: { tone: Tone; children: ComponentChildren }) {
  return <span class={`badge ${tone}`}>{children}</span>;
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

function RemarkLine({ remark }: { remark: Remark }) {
  if (typeof remark === "string") return <RemarkLine remark={{ text: remark }} />;
  return (
    <li>
      <Located at={remark}>
        <Prose text={withoutFlags("text" in remark ? remark.text : remark.message)} />
      </Located>
    </li>
  );
}

export function Remarks({ title, remarks, tone = "plain" }: { title: string; remarks: Remark[]; tone?: Tone }) {
  if (remarks.length === 0) return null;
  return (
    <Section title={title}>
      <ul class={`remarks ${tone}`}>
        <Paged items={remarks}>{(remark) => <RemarkLine remark={remark} />}</Paged>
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
