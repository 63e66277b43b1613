// The life of the cache's entry, along which the time of the second query is dragged.
import type { Phase } from "../engine/outage";
import { duration } from "../parts/Prose";
import type { Tone } from "../parts/results";

/** An entry may be fresh for seconds and stale for a day, so each phase gets the same width, with so many steps. */
const STEPS = 30;

export const PHASE_TONES: Record<Phase["state"], Tone> = { fresh: "good", stale: "warning", gone: "plain" };

/** The second at each step of the slider. */
function stepsOf(phases: Phase[]): number[] {
  return phases.flatMap(({ first, last }) =>
    Array.from({ length: STEPS }, (_, step) => Math.round(first + ((last - first) * step) / (STEPS - 1))),
  );
}

export function phaseAt(phases: Phase[], at: number): Phase["state"] {
  return phases.find(({ last }) => at <= last)?.state ?? "gone";
}

export function TimeLine({ phases, at, onChange }: { phases: Phase[]; at: number; onChange(at: number): void }) {
  const steps = stepsOf(phases);
  const reached = steps.findIndex((second) => second >= at);
  const position = reached < 0 ? steps.length - 1 : reached;
  const present = phaseAt(phases, at);

  function move(field: HTMLInputElement): void {
    const wanted = field.valueAsNumber;
    // A short phase has the same second at several steps, and an arrow key must get past them.
    const isStuck = wanted === position + 1 && steps[wanted] === at;
    onChange((isStuck ? steps.find((second) => second > at) : steps[wanted]) ?? at);
  }

  return (
    <div class="time-line">
      <ol aria-label="The cache's entry">
        {phases.map(({ state, first }) => (
          <li class={PHASE_TONES[state]} aria-current={state === present}>
            <strong>{phases.length === 1 ? "not cached" : state}</strong>
            <span>from {duration(first)}</span>
          </li>
        ))}
      </ol>
      <input
        type="range"
        aria-label="Time of the second query"
        aria-valuetext={`${duration(at)}, when the entry is ${present}`}
        min={0}
        max={steps.length - 1}
        value={position}
        onInput={(event) => move(event.currentTarget)}
      />
    </div>
  );
}
