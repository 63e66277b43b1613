import type { Chance } from "coreplan";
import { useAnalysis } from "../engine/analysis";
import type { Inputs } from "../engine/inputs";
import type { Value } from "../engine/jobs";
import { FAILURE_AT, type Rehearsal, timeline } from "../engine/timeline";
import { type Progress, useJob } from "../engine/useJob";
import { Command } from "../parts/Copy";
import { Picker } from "../parts/fields";
import { FailureBox, Outcome } from "../parts/Outcome";
import { duration, Prose } from "../parts/Prose";
import { Remarks, Section } from "../parts/results";
import { option, pathWords, settingsWords } from "../state/commands";
import { obstacleIn, questionOf } from "../state/question";
import { useSession } from "../state/session";
import { Attempts, waitText } from "./Attempts";
import { ChainPicture } from "./ChainPicture";
import { QuestionForm } from "./QuestionForm";
import { Headline } from "./Reply";
import { TimeLine } from "./TimeLine";

/** Each way to fail, with what a failing upstream's button says. */
const STATES: Record<string, string> = {
  drops: "drops queries",
  refuses: "refuses connections",
  "no-tcp": "has no TCP",
  SERVFAIL: "gives SERVFAIL",
  REFUSED: "gives REFUSED",
};

function Upstreams({ upstreams }: { upstreams: string[] }) {
  const { workspace, update } = useSession();
  const { outage } = workspace;

  function toggle(upstream: string): void {
    const others = outage.failing.filter((other) => other !== upstream);
    update({ outage: { ...outage, failing: outage.failing.includes(upstream) ? others : [...others, upstream] } });
  }

  return (
    <Section title="Click an upstream to make it fail">
      <div class="upstreams">
        {upstreams.map((upstream) => {
          const isFailing = outage.failing.includes(upstream);
          return (
            <button
              type="button"
              class={isFailing ? "error" : "good"}
              aria-pressed={isFailing}
              onClick={() => toggle(upstream)}
            >
              <span class="dot" />
              <code>{upstream}</code>
              <span>{isFailing ? "fails" : "up"}</span>
            </button>
          );
        })}
        <Picker
          label="One that fails"
          value={outage.state}
          choices={Object.entries(STATES)}
          onChange={(state) => update({ outage: { ...outage, state } })}
        />
      </div>
    </Section>
  );
}

function Chances({ chances }: { chances: Chance[] }) {
  return (
    <Section title="Chance picks the upstream. With nothing cached">
      <ul class="chances">
        {chances.map(({ share, reply }) => (
          <li>
            <strong>{Math.round(share * 100)}%</strong>
            <Headline answer={reply} />
            <span class="muted">{reply.waited > 0 ? `after ${duration(reply.waited)}` : "at once"}</span>
          </li>
        ))}
      </ul>
    </Section>
  );
}

/** What the second query meets. */
function Moment({ job, at, chances }: { job: Progress<Value<"moment">>; at: number; chances?: Chance[] }) {
  const { answer, chains = [] } = job.value ?? {};
  return (
    <div class="moment" aria-busy={job.isPending}>
      {job.failure && <FailureBox failure={job.failure} />}
      {answer && (
        <>
          <Section title={`Asked again at ${duration(at)}`} action={<Headline answer={answer} />}>
            <p class="wait">{waitText(answer)}</p>
            <Attempts attempts={answer.upstream_attempts} />
          </Section>
          {chances && <Chances chances={chances} />}
          <Section title="Its way through the plugins">
            <ChainPicture answer={answer} chains={chains} />
          </Section>
          <Remarks title="Assumed" remarks={answer.assumptions} />
        </>
      )}
    </div>
  );
}

function BatchCommand({ inputs, rehearsal, at }: { inputs: Inputs; rehearsal: Rehearsal; at: number }) {
  const words = [
    "query",
    "--batch",
    "-",
    ...option("-f", ...pathWords(inputs.paths)),
    ...settingsWords(inputs.settings),
  ];
  const lines = timeline(rehearsal, at).map((line) => JSON.stringify(line));
  return <Command words={[...words, "--format", "text"]} lines={lines} />;
}

export function OutageView() {
  const { workspace, update } = useSession();
  const { chosen } = useAnalysis();
  const { failing, state, at } = workspace.outage;
  const obstacle = obstacleIn(workspace.question);
  const inputs = obstacle ? undefined : chosen;
  const course = useJob("course", inputs && [inputs, { question: questionOf(workspace.question), failing, state }]);
  const rehearsal = course.value?.upstreams.length ? course.value.rehearsal : undefined;
  const moment = useJob("moment", inputs && rehearsal && [inputs, rehearsal, at]);

  return (
    <>
      <QuestionForm />
      <Outcome
        job={course}
        idle={
          obstacle && (
            <p>
              <Prose text={obstacle} />
            </p>
          )
        }
      >
        {({ upstreams, healthy, cold, phases }) =>
          upstreams.length === 0 ? (
            <div class="empty">
              <Headline answer={healthy} />
              <p>This query reaches no upstream, so no outage can change it. Ask for a name that is forwarded.</p>
            </div>
          ) : (
            <>
              <Upstreams upstreams={upstreams} />
              <Section title="Drag along the life of the cache's entry">
                <TimeLine phases={phases} at={at} onChange={(at) => update({ outage: { failing, state, at } })} />
                <p class="muted">
                  A client asks at 0s, the upstreams that you chose fail at {duration(FAILURE_AT)}, and nobody asks
                  again until {duration(at)}.
                </p>
              </Section>
              <Moment job={moment} at={at} chances={cold.chances} />
            </>
          )
        }
      </Outcome>
      {inputs && rehearsal && <BatchCommand inputs={inputs} rehearsal={rehearsal} at={at} />}
    </>
  );
}
