// A server block's plugins in execution order, with the query's way down and the reply's way back.
import type { Action, Answer, Chain, Step } from "coreplan";
import { Located } from "../parts/Located";
import { count, Prose, withoutFlags } from "../parts/Prose";
import { Badge, Paged, type Tone } from "../parts/results";
import { type Pass, passesOf, type Stop, withoutLaterRounds } from "./passes";

/** From the least telling to the most. A stop takes the colour of its most telling step. */
const ACTIONS: Record<Action, { tone: Tone; word?: string }> = {
  entered: { tone: "plain" },
  skipped: { tone: "plain" },
  passed: { tone: "plain" },
  altered: { tone: "violet", word: "↑ reply" },
  rewrote: { tone: "violet", word: "↓ rewrites" },
  unknown: { tone: "warning", word: "unknown" },
  forwarded: { tone: "note", word: "forwards" },
  answered: { tone: "good", word: "answers" },
  failed: { tone: "error", word: "fails" },
};
const RANKING = Object.keys(ACTIONS) as Action[];

function StepLine({ step }: { step: Step }) {
  const { tone, word } = ACTIONS[step.action];
  return (
    <Located at={step}>
      {word && <Badge tone={tone}>{word}</Badge>}
      <span class={step.action === "skipped" ? "muted" : ""}>
        <Prose text={withoutFlags(step.text)} />
      </span>
    </Located>
  );
}

function StopRow({ stop, isLast }: { stop: Stop; isLast: boolean }) {
  const action = RANKING.findLast((ranked) => stop.steps.some((step) => step.action === ranked));
  const classes = [
    "stop",
    ACTIONS[action ?? "skipped"].tone,
    stop.isReached ? "reached" : "unreached",
    isLast && "last",
  ];
  const silence = !stop.isReached ? "not reached" : stop.link?.role === "observer" ? "watches" : "passes it on";
  return (
    <li class={classes.filter(Boolean).join(" ")}>
      <span class="node" />
      <span class="plugin">{stop.plugin}</span>
      <div class="steps">
        {stop.steps.map((step) => (
          <StepLine step={step} />
        ))}
        {stop.steps.length === 0 && (
          <Located at={stop.link ?? {}}>
            <span class="silent">{silence}</span>
          </Located>
        )}
      </div>
    </li>
  );
}

function PassPicture({ pass }: { pass: Pass }) {
  const { entry, chain, depth } = pass;
  const stops = depth > 0 ? pass.stops.filter((stop) => stop.steps.length > 0) : pass.stops;
  const last = stops.findLast((stop) => stop.isReached);
  const settings = chain?.plugins.filter((link) => link.role === "setting" && depth === 0) ?? [];
  return (
    <li class={depth > 0 ? "pass inner" : "pass"}>
      {entry && (
        <div class="entry">
          <Located at={entry}>
            {depth > 0 && "Looked up on the way: "}
            {entry.text}
          </Located>
        </div>
      )}
      <ol>
        {stops.map((stop) => (
          <StopRow stop={stop} isLast={stop === last} />
        ))}
      </ol>
      {settings.length > 0 && <p class="aside">Outside the chain: {settings.map((link) => link.plugin).join(", ")}</p>}
    </li>
  );
}

export function ChainPicture({ answer, chains }: { answer: Answer; chains: Chain[] }) {
  const passes = passesOf(answer.trace, chains);
  const shown = withoutLaterRounds(passes, answer.outcome);
  return (
    <ol class="chain" aria-label="Plugin chain">
      <Paged items={shown}>{(pass) => <PassPicture pass={pass} />}</Paged>
      {shown.length < passes.length && (
        <li class="pass inner muted">The query goes round {count(passes.length - shown.length, "more time")}.</li>
      )}
    </ol>
  );
}
