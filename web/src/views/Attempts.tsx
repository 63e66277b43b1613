// A query's tries at upstreams, and how long its client waits.
import type { Answer, AttemptResult, UpstreamAttempt, Waiting } from "coreplan";
import { duration } from "../parts/Prose";
import { Paged, type Tone } from "../parts/results";

const RESULTS: Record<AttemptResult, { tone: Tone; text: string }> = {
  replied: { tone: "good", text: "replies" },
  timed_out: { tone: "error", text: "no reply" },
  refused: { tone: "error", text: "refused" },
  hung_up: { tone: "error", text: "hangs up" },
  down: { tone: "plain", text: "marked as down" },
};

const WAITING: Record<Waiting, string> = {
  waits: "is still waiting",
  retried: "has timed out and asked again",
  gave_up: "has given up",
};

export function waitText({ waited, patience, outcome }: Answer): string {
  if (outcome === "dropped") return "The client gets no reply.";
  if (waited === 0) return "The client does not wait.";
  const libraries = patience ? ` By then glibc ${WAITING[patience.glibc]}, and musl ${WAITING[patience.musl]}.` : "";
  return `The client waits ${duration(waited)}.${libraries}`;
}

function Row({ attempt, total }: { attempt: UpstreamAttempt; total: number }) {
  const { at, took, upstream, transport, rcode, repeats } = attempt;
  const { tone, text } = RESULTS[attempt.result];
  const isError = rcode !== null && rcode !== "NOERROR" && rcode !== "NXDOMAIN";
  const share = (seconds: number) => `${total ? (100 * seconds) / total : 0}%`;
  return (
    <li class={isError ? "error" : tone}>
      <span class="muted">{duration(at)}</span>
      <span>
        <code>{upstream}</code> <span class="muted">{transport.toUpperCase()}</span>
      </span>
      <span class="result">
        {rcode ?? text}
        {took > 0 && ` in ${duration(took)}`}
        {repeats && ", again and again"}
      </span>
      <span class="track">
        <span style={{ marginLeft: share(at), width: share(took) }} />
      </span>
    </li>
  );
}

export function Attempts({ attempts }: { attempts: UpstreamAttempt[] }) {
  const total = attempts.reduce((latest, { at, took }) => Math.max(latest, at + took), 0);
  return (
    <ol class="upstream-attempts" aria-label="Attempts">
      <Paged items={attempts}>{(attempt) => <Row attempt={attempt} total={total} />}</Paged>
    </ol>
  );
}
