import type { Answer, Chain, Lookup, Question } from "coreplan";
import { useState } from "preact/hooks";
import { useAnalysis } from "../engine/analysis";
import type { Inputs } from "../engine/inputs";
import { useJob } from "../engine/useJob";
import { Command } from "../parts/Copy";
import { Outcome } from "../parts/Outcome";
import { Prose } from "../parts/Prose";
import { Remarks, Section } from "../parts/results";
import { option, pathWords, settingsWords } from "../state/commands";
import { isAddress, obstacleIn, questionOf } from "../state/question";
import { useSession } from "../state/session";
import { QuestionForm } from "./QuestionForm";
import { Headline, Traced } from "./Reply";
import { NotSupplied } from "./Supplies";

/** What was asked, and by whom. */
function Asked({ answer, question }: { answer: Answer; question: Question }) {
  const { supported } = useAnalysis();
  const { lookup } = answer;
  return (
    <p class="lead muted">
      {isAddress(question.name) && (
        <>
          This is a reverse lookup, for <code>{answer.name}</code>{" "}
        </>
      )}
      The client is {lookup && `${lookup.client}, `}
      {question.client ? "at " : "assumed to be "}
      <code>{question.client ?? supported?.default_client}</code>
      {lookup ? (
        <>
          . Its search list is <code>{lookup.search.join(" ") || "empty"}</code>, with ndots {lookup.ndots}.
        </>
      ) : (
        ", with no search list."
      )}
    </p>
  );
}

function SearchWalk({ answer, lookup, chains }: { answer: Answer; lookup: Lookup; chains: Chain[] }) {
  const [chosen, choose] = useState<string>();
  const named = (name?: string) => lookup.attempts.find((attempt) => attempt.name === name);
  const shown = named(chosen) ?? named(lookup.glibc.tried.at(-1)) ?? answer;
  const endings = [`glibc: ${lookup.glibc.text}`, `musl: ${lookup.musl.text}`];
  return (
    <>
      <Section title="Names that it tries">
        <ol class="attempts">
          {lookup.attempts.map((attempt) => (
            <li>
              <button type="button" aria-pressed={attempt === shown} onClick={() => choose(attempt.name)}>
                <code>{attempt.name}</code>
                <Headline answer={attempt} inControl />
              </button>
            </li>
          ))}
        </ol>
      </Section>
      <Remarks title="Its lookup ends" remarks={lookup.bypass ? [lookup.bypass] : endings} />
      <Traced answer={shown} chains={chains} />
    </>
  );
}

function queryWords(question: Question, { paths, settings }: Inputs): string[] {
  const words = [question.name, question.type ?? "A"];
  const flags = [
    ...option("-f", ...pathWords(paths)),
    ...option("--namespace", question.namespace),
    ...option("--client", question.client),
    ...option("--to", question.server),
    ...(question.tcp ? ["--tcp"] : []),
    ...settingsWords(settings),
  ];
  return question.name.startsWith("-") ? ["query", ...flags, "--", ...words] : ["query", ...words, ...flags];
}

export function QueryView() {
  const form = useSession().workspace.question;
  const { chosen } = useAnalysis();
  const question = questionOf(form);
  const obstacle = obstacleIn(form);
  const inputs = obstacle ? undefined : chosen;
  const job = useJob("query", inputs && [inputs, question]);

  return (
    <>
      <QuestionForm />
      <Outcome
        job={job}
        idle={
          obstacle && (
            <p>
              <Prose text={obstacle} />
            </p>
          )
        }
      >
        {({ answer, chains }) => (
          <>
            <Asked answer={answer} question={question} />
            {answer.lookup ? (
              <SearchWalk answer={answer} lookup={answer.lookup} chains={chains} />
            ) : (
              <Traced answer={answer} chains={chains} />
            )}
            <Remarks title="Assumed" remarks={answer.assumptions} />
            {inputs && <NotSupplied answer={answer} inputs={inputs} />}
          </>
        )}
      </Outcome>
      {inputs && <Command words={queryWords(question, inputs)} />}
    </>
  );
}
