// One change of answer, which opens to show its evidence.
import type { Chain, ChangeClass, Difference } from "coreplan";
import { useState } from "preact/hooks";
import { Located } from "../parts/Located";
import { Advice, count, Prose, withoutFlags } from "../parts/Prose";
import { Badge, Section, type Tone } from "../parts/results";
import { ChainPicture } from "./ChainPicture";
import { Headline } from "./Reply";

const TONES: Record<ChangeClass, Tone> = {
  broken: "error",
  unverified: "error",
  unapplied: "error",
  lost: "error",
  rerouted: "warning",
  changed: "violet",
  resilience: "note",
  gained: "good",
  ttl: "plain",
};
const MOST_NAMES = 2;

interface Props {
  change: Difference;
  /** Those of the old side, and then those of the new. */
  chains: Chain[][];
}

/** A log's format may leave the clients out. */
export function trafficText({ queries, clients }: { queries: number; clients: number }): string {
  return count(queries, "query", "queries") + (clients > 0 ? ` from ${count(clients, "client")}` : "");
}

function Evidence({ change, chains }: Props) {
  const { cause, witness, traffic } = change;
  const busiest = traffic?.busiest.map(({ name, queries }) => `\`${name}\` (${queries})`) ?? [];
  return (
    <div class="evidence">
      <Located at={cause}>
        <Prose text={`Cause: ${withoutFlags(cause.text)}`} />
      </Located>
      {cause.notes.map((note) => (
        <Advice text={note} />
      ))}
      {witness?.outages && <p class="muted">It shows during this outage: {witness.outages.join(", ")}</p>}
      {busiest.length > 0 && (
        <p class="muted">
          <Prose text={`Asked most: ${busiest.join(", ")}`} />
        </p>
      )}
      <div class="sides">
        {[change.before, change.after].map(
          (answer, side) =>
            answer && (
              <Section
                title={`${side ? "After" : "Before"}, for type ${answer.type}`}
                action={<Headline answer={answer} />}
              >
                <ChainPicture answer={answer} chains={chains[side] ?? []} />
              </Section>
            ),
        )}
      </div>
    </div>
  );
}

export function DifferenceRow({ change, chains }: Props) {
  const [isOpen, setOpen] = useState(false);
  const { names, name_count } = change;
  const others = name_count - Math.min(names.length, MOST_NAMES);
  return (
    <li class="disclosure change">
      <details onToggle={(event) => setOpen(event.currentTarget.open)}>
        <summary>
          <Badge tone={TONES[change.class]}>{change.class}</Badge>
          <span class="what">
            <code>{(names.length > 0 ? names : change.configurations).slice(0, MOST_NAMES).join(", ")}</code>
            {others > 0 && <span class="muted"> and {others} more</span>}
            <br />
            <Prose text={withoutFlags(change.summary)} inControl />
            {change.traffic && (
              <span class={change.traffic.queries > 0 ? "traffic" : "traffic muted"}>
                {trafficText(change.traffic)} in the log
                {change.unlogged && ", but the old side does not log all such queries"}
              </span>
            )}
          </span>
        </summary>
        {isOpen && <Evidence change={change} chains={chains} />}
      </details>
    </li>
  );
}
