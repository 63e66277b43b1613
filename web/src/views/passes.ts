// Lays a trace over the chains that it went through.
import type { Chain, Link, Outcome, Step } from "coreplan";

/** One plugin of a chain, with what it did. */
export interface Stop {
  plugin: string;
  /** Absent for what the server itself did. */
  link?: Link;
  steps: Step[];
  isReached: boolean;
}

/** One way through one server block. A lookup that a plugin makes is a pass of its own. */
export interface Pass {
  /** Absent for what happened before a block was chosen. */
  entry?: Step;
  chain?: Chain;
  depth: number;
  stops: Stop[];
}

export function passesOf(trace: Step[], chains: Chain[]): Pass[] {
  const passes: Pass[] = [];
  const latestAtDepth: Pass[] = [];
  for (const step of trace) {
    const isEntry = step.action === "entered";
    latestAtDepth.length = step.depth + (isEntry ? 0 : 1);
    let pass = latestAtDepth[step.depth];
    if (!pass) {
      pass = begin(step, isEntry ? chains : []);
      latestAtDepth[step.depth] = pass;
      passes.push(pass);
    }
    if (isEntry) continue;
    const stop = pass.stops.find(({ plugin }) => plugin === step.plugin);
    if (stop) stop.steps.push(step);
    else pass.stops.push({ plugin: step.plugin, steps: [step], isReached: true });
  }
  for (const { stops } of passes) markReached(stops);
  return passes;
}

function begin(step: Step, chains: Chain[]): Pass {
  const chain = chains.find(
    ({ file, line, column }) => file === step.file && line === step.line && column === step.column,
  );
  const links = chain?.plugins.filter((link) => link.role !== "setting") ?? [];
  const stops = links.map((link) => ({ plugin: link.plugin, link, steps: [], isReached: false }));
  return { entry: step.action === "entered" ? step : undefined, chain, depth: step.depth, stops };
}

const ENDINGS = ["answered", "forwarded", "failed", "unknown"];

/** A plugin that records nothing was reached if a later one was, or if the query ran off the end of the chain. */
function markReached(stops: Stop[]): void {
  const acted = stops.findLastIndex((stop) => stop.link && stop.steps.length > 0);
  const hasEnded = stops[acted]?.steps.some((step) => ENDINGS.includes(step.action));
  const ranOff = !hasEnded && stops.some((stop) => !stop.link && stop.steps.some((step) => step.action === "failed"));
  for (const [index, stop] of stops.entries()) stop.isReached ||= ranOff || index <= acted;
}

/** Two rounds are enough to see that a query goes round in a loop. */
const MOST_ROUNDS = 2;

/** The passes without the later rounds of a loop. */
export function withoutLaterRounds(passes: Pass[], outcome: Outcome): Pass[] {
  const rounds = new Map<string, number>();
  return passes.filter(({ entry }) => {
    // A chain of aliases enters one block for several names. In a loop that never ends, a rewrite may change the name.
    const key = JSON.stringify([entry?.file, entry?.line, outcome === "dropped" ? "" : entry?.text]);
    const round = (rounds.get(key) ?? 0) + 1;
    rounds.set(key, round);
    return round <= MOST_ROUNDS;
  });
}
