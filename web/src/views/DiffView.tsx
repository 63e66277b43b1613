import type { Chain, ChangeClass, Difference } from "coreplan";
import { useState } from "preact/hooks";
import type { Inputs } from "../engine/jobs";
import { useJob } from "../engine/useJob";
import { Command } from "../parts/Copy";
import { Picker } from "../parts/fields";
import { Located } from "../parts/Located";
import { capitalised, count, Prose } from "../parts/Prose";
import { Badge, Outcome, Paged, Remarks, Section, type Tone } from "../parts/results";
import { withBaseline } from "../state/files";
import { inputsOf, pathWords, settingsWords, sidesOf } from "../state/inputs";
import { useSession } from "../state/session";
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

/** `chains` holds those of the old side, then those of the new. */
function Change({ change, chains }: { change: Difference; chains: Chain[][] }) {
  const [isOpen, setOpen] = useState(false);
  const { names, name_count, cause } = change;
  const others = name_count - Math.min(names.length, MOST_NAMES);
  return (
    <li class="change">
      <details onToggle={(event) => setOpen(event.currentTarget.open)}>
        <summary>
          <Badge tone={TONES[change.class]}>{change.class}</Badge>
          <span class="what">
            <code>{(names.length > 0 ? names : change.configurations).slice(0, MOST_NAMES).join(", ")}</code>
            {others > 0 && <span class="muted"> and {others} more</span>}
            <br />
            <Prose text={change.summary} />
          </span>
        </summary>
        {isOpen && (
          <div class="evidence">
            <Located at={cause}>
              <Prose text={`Cause: ${cause.text}`} />
            </Located>
            {cause.notes.map((note) => (
              <p class="muted">
                <Prose text={capitalised(note)} />
              </p>
            ))}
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
        )}
      </details>
    </li>
  );
}

export function DiffView({ inputs, releases }: { inputs: Inputs; releases: string[] }) {
  const { workspace, update } = useSession();
  const { to } = workspace.diff;
  const baseline = inputsOf(workspace, "baseline");
  const hasBaseline = baseline.paths.length > 0;
  const [before, after] = sidesOf(baseline, inputs);
  const job = useJob("diff", to ? [inputs, to] : hasBaseline ? [after, before] : undefined);
  const keep = () => update(withBaseline, "Kept the present text under before/. Now edit it.");
  const isPair = baseline.paths.length === 1 && inputs.paths.length === 1;
  const sides = to ? ["--to", to] : isPair ? pathWords(baseline.paths) : ["--base", "HEAD"];

  return (
    <>
      <div class="form">
        <Picker
          label="Compare with"
          value={to}
          choices={[
            ["", "the earlier text"],
            ...releases.toReversed().map((it) => [it, `the same text on ${it}`] as const),
          ]}
          onChange={(to) => update({ diff: { to } })}
        />
        {!to && (
          <button type="button" onClick={keep}>
            Keep the present text as the earlier
          </button>
        )}
      </div>
      {!to && !hasBaseline && (
        <p class="empty">Keep the present text, then edit it to see which queries change their answer.</p>
      )}
      <Outcome job={job}>
        {({ changes, chains, complete, added, removed, settings, gaps, assumptions }) => (
          <>
            <p class="lead">
              <strong>
                {changes.length > 0 ? `${count(changes.length, "change")} of answer` : "No change of answer was found"}
              </strong>
              {complete ? ". The search was complete." : ". The search was not complete."}
            </p>
            <ul class="changes">
              <Paged items={changes}>{(change) => <Change change={change} chains={chains} />}</Paged>
            </ul>
            <Remarks title="Added configurations" remarks={added} />
            <Remarks title="Removed configurations" tone="error" remarks={removed} />
            <Remarks title="Edits with no change of answer" remarks={settings} />
            <Remarks title="Could hide a change" tone="warning" remarks={gaps} />
            <Remarks title="Assumed" remarks={assumptions} />
          </>
        )}
      </Outcome>
      <Command words={["diff", ...sides, ...pathWords(inputs.paths), ...settingsWords(inputs.settings)]} />
    </>
  );
}
