import { useAnalysis } from "../engine/analysis";
import { usedAs } from "../engine/inputs";
import type { Value } from "../engine/jobs";
import { useJob } from "../engine/useJob";
import { Command } from "../parts/Copy";
import { Outcome } from "../parts/Outcome";
import { Paged, Remarks } from "../parts/results";
import { pathWords, settingsWords } from "../state/commands";
import { PolicyForm } from "./PolicyForm";
import { PolicyResult } from "./PolicyResult";

const INVITATION =
  "A policy says what must hold for every name in a zone, of every type, from every client. " +
  "Write one above, and it is proved or you get a query that breaks it.";

function Report({ results, unreached, chains, testFiles }: Value<"test"> & { testFiles: string[] }) {
  const holding = results.filter(({ failures }) => failures.length === 0).length;
  const namesConfiguration = new Set(results.map(({ configuration }) => configuration)).size > 1;
  return (
    <>
      <p class="lead">
        <strong>
          {holding} of {results.length} {holding === 1 ? "holds" : "hold"}
        </strong>
        . They are written in {testFiles.join(", ")}.
      </p>
      <ul>
        <Paged items={results}>
          {(result) => <PolicyResult result={result} chains={chains} namesConfiguration={namesConfiguration} />}
        </Paged>
      </ul>
      <Remarks title="No policy reaches" remarks={unreached.map((place) => ({ ...place, text: place.what }))} />
    </>
  );
}

export function PoliciesView() {
  const { reading, own: inputs } = useAnalysis();
  const testFiles = reading.value ? usedAs(reading.value, "tests") : [];
  const tested = testFiles.length > 0 ? inputs : undefined;
  const job = useJob("test", tested && [tested, testFiles]);

  return (
    <>
      <PolicyForm testsFile={testFiles[0]} />
      <Outcome job={job} idle={inputs ? INVITATION : "There is no Corefile of your own to test yet."}>
        {(report) => <Report {...report} testFiles={testFiles} />}
      </Outcome>
      {tested && (
        <Command words={["test", ...pathWords([...testFiles, ...tested.paths]), ...settingsWords(tested.settings)]} />
      )}
    </>
  );
}
