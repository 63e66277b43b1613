// Rehearses an outage. It runs in the worker.
import { type Answer, asMeant, Project, Session } from "coreplan";
import type { Inputs } from "./inputs";
import { open } from "./projects";
import { FAILURE_AT, type Rehearsal, timeline } from "./timeline";

/** A stretch of time in which the cache's entry is in one state. Both ends are included, in seconds. */
export interface Phase {
  state: "fresh" | "stale" | "gone";
  first: number;
  last: number;
}

/** How long the time line goes on after the entry has gone. */
const SECONDS_AFTER = 60;

/** The reply to the second query. Each call has a server of its own, since a query changes what the cache holds. */
export function replyAt(inputs: Inputs, rehearsal: Rehearsal, at: number): Answer | undefined {
  const session = new Session(open(inputs));
  try {
    return session.play(timeline(rehearsal, at)).at(-1);
  } finally {
    session.free();
  }
}

/** The reply of a server that has just started, with each result if chance picks the upstream. */
function coldReply(inputs: Inputs, { question, failing, state }: Rehearsal): Answer {
  const outages = failing.map((upstream) => `${upstream}=${state}`);
  const project = new Project(inputs.files, inputs.paths, inputs.settings).during(outages);
  try {
    return project.query(question);
  } finally {
    project.free();
  }
}

function upstreamsOf(answer: Answer): string[] {
  const replies = [answer, ...(answer.lookup?.attempts ?? [])];
  return replies.flatMap((reply) => reply.forwarded.flatMap((hop) => hop.to));
}

/** The upstreams that the question can reach, and the life of its entry in the cache while the chosen ones fail. */
export function course(inputs: Inputs, wanted: Rehearsal) {
  const question = asMeant(wanted.question);
  const healthy = open(inputs).query(question);
  const upstreams = new Set(upstreamsOf(healthy));
  let rehearsal: Rehearsal = { question, failing: [], state: wanted.state };
  let cold = healthy;
  // A failure can bring further upstreams into play, as with `next`. Those that this question never reaches are ignored.
  for (;;) {
    const failing = wanted.failing.filter((upstream) => upstreams.has(upstream));
    if (failing.length === rehearsal.failing.length) break;
    rehearsal = { ...rehearsal, failing };
    cold = coldReply(inputs, rehearsal);
    for (const upstream of upstreamsOf(cold)) upstreams.add(upstream);
  }
  return { upstreams: [...upstreams], rehearsal, healthy, cold, phases: phasesOf(inputs, rehearsal, healthy) };
}

/** An entry only ever goes from fresh to stale to gone, so a binary search finds the end of each phase. */
function phasesOf(inputs: Inputs, rehearsal: Rehearsal, { outlives }: Answer): Phase[] {
  const longestLife = Math.max(outlives?.answer_in_outage ?? 0, outlives?.denial_in_outage ?? 0);
  const phases: Phase[] = [];
  let first = FAILURE_AT;
  for (const [state, use] of [
    ["fresh", "hit"],
    ["stale", "stale"],
  ] as const) {
    let last = first - 1;
    let past = longestLife + 2;
    while (past - last > 1) {
      const middle = Math.floor((last + past) / 2);
      if (replyAt(inputs, rehearsal, middle)?.cache === use) last = middle;
      else past = middle;
    }
    if (last >= first) phases.push({ state, first, last });
    first = last + 1;
  }
  return [...phases, { state: "gone", first, last: first + SECONDS_AFTER }];
}
