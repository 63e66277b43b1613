// What became of a query.
import type { Answer, Chain } from "coreplan";
import { Prose, withoutFlags } from "../parts/Prose";
import { Badge, Remarks, Section, type Tone } from "../parts/results";
import { ChainPicture } from "./ChainPicture";
import { digText } from "./dig";

const MOST_RECORDS = 4;

/** The data of a record, after its name, TTL, class and type. */
function dataOf(record: string): string {
  return record.split(" ").slice(4).join(" ");
}

function headlineOf(answer: Answer): { tone: Tone; word: string; text: string } {
  const reason = withoutFlags(answer.reason ?? "");
  const hop = answer.forwarded.at(-1);
  switch (answer.outcome) {
    case "dropped":
      return { tone: "error", word: "no reply", text: reason };
    case "unknown":
      return { tone: "warning", word: "unknown", text: reason };
    case "forwarded": {
      const earlier = "the upstream's earlier answer";
      if (answer.cache === "stale") return { tone: "warning", word: "stale", text: earlier };
      if (answer.cache === "hit" || !hop) return { tone: "good", word: "cached", text: earlier };
      const alias = hop.name === answer.name ? "" : ` as ${hop.name}`;
      return { tone: "note", word: "forwarded", text: `to ${hop.to.join(" or ")}${alias}` };
    }
    case "answered": {
      const data = answer.answer.slice(0, MOST_RECORDS).map(dataOf);
      if (answer.unverified.length > 0) data.push("data that is not known offline");
      if (answer.rcode !== "NOERROR") return { tone: "error", word: answer.rcode ?? "", text: data.join(", ") };
      return { tone: "good", word: answer.rcode, text: data.join(", ") || "no records" };
    }
  }
}

/** One line on what became of a query. */
export function Headline({ answer, inControl }: { answer: Answer; inControl?: boolean }) {
  const { tone, word, text } = headlineOf(answer);
  return (
    <span class="headline">
      <Badge tone={tone}>{word}</Badge>
      <span>
        <Prose text={text} inControl={inControl} />
      </span>
    </span>
  );
}

/** The reply as dig prints it, less its id and EDNS record. */
function Dig({ answer }: { answer: Answer }) {
  const lines = digText(answer).split("\n");
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
    <pre class="code dig" tabIndex={0}>
      {lines.map((line) => (
        <span class={line.startsWith(";") ? "muted" : ""}>{`${line}\n`}</span>
      ))}
    </pre>
  );
}

/** A query's way through the plugins, and its reply. */
export function Traced({ answer, chains }: { answer: Answer; chains: Chain[] }) {
  const isForwarded = answer.outcome === "forwarded";
  // CoreDNS gives an alias itself, and asks an upstream only for its target.
  const hasOwnRecords = answer.answer.length > 0;
  return (
    <>
      <Section title="Plugins, in the order in which they run">
        <ChainPicture answer={answer} chains={chains} />
      </Section>
      <Section title="Reply" action={<Headline answer={answer} />}>
        {(answer.outcome === "answered" || hasOwnRecords) && <Dig answer={answer} />}
        {isForwarded && (
          <p class="muted">{hasOwnRecords ? "The rest of the reply" : "The reply"} is whatever that upstream says.</p>
        )}
      </Section>
      <Remarks title="Not every client takes it" tone="warning" remarks={answer.rejected ? [answer.rejected] : []} />
    </>
  );
}
