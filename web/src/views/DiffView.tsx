import type { Diff } from "coreplan";
import { useAnalysis } from "../engine/analysis";
import { run } from "../engine/client";
import { type Inputs, usedAs } from "../engine/inputs";
import { useJob } from "../engine/useJob";
import { Command } from "../parts/Copy";
import { Picker } from "../parts/fields";
import { Outcome } from "../parts/Outcome";
import { count } from "../parts/Prose";
import { Paged, Remarks } from "../parts/results";
import { copiesOf, isLeftover, type Sides, sidesOf, withBaseline, withPresentAsBaseline } from "../state/baseline";
import { option, pathWords, settingsWords } from "../state/commands";
import { useSession } from "../state/session";
import type { Workspace } from "../state/workspace";
import { DifferenceRow, trafficText } from "./Difference";
import { subjectOf } from "./subject";

/** The ways to get an old side. */
function OldSideButtons() {
  const { actWithUndo, notify } = useSession();
  const { reading, check, stockPlatform } = useAnalysis();

  function keepPresent(): void {
    const { value } = reading;
    if (value) actWithUndo("Kept the present text as the old side", (latest) => withPresentAsBaseline(latest, value));
  }

  async function takeStock(): Promise<void> {
    const { value } = reading;
    if (!value) return;
    const { value: stock, failure } = await run("stock", [value.inputs, stockPlatform]);
    if (failure) notify({ text: failure.message, isProblem: true });
    if (!stock) return;
    const drafts = (latest: Workspace) =>
      stock.changes?.length ? copiesOf(latest, value, stock.changes) : [{ name: "Corefile", text: stock.corefile }];
    // A plain Corefile does not tell its platform, as the new side may. Both must get the platform's files and release.
    const detected = check.value?.configurations.some(({ platforms }) => platforms.includes(stockPlatform));
    actWithUndo(`Took the stock of ${stockPlatform} as the old side`, (latest) => ({
      ...withBaseline(latest, value, drafts(latest)),
      platform: latest.platform || (detected ? stockPlatform : ""),
      diff: { from: "", to: "" },
    }));
  }

  return (
    <div class="more">
      <span class="muted">Make the old side</span>
      <span class="buttons">
        <button type="button" onClick={keepPresent}>
          the present text
        </button>
        <button type="button" onClick={takeStock}>
          the stock of {stockPlatform}
        </button>
      </span>
    </div>
  );
}

function Headline({ diff: { changes, complete, configurations } }: { diff: Diff }) {
  if (changes.length === 0 && configurations.length === 0) {
    return (
      <p>
        <strong>Nothing was compared</strong>. No configuration has the same name on both sides, so close the tabs that
        you do not mean.
      </p>
    );
  }
  return (
    <p>
      <strong>
        {changes.length > 0 ? `${count(changes.length, "change")} of answer` : "No change of answer was found"}
      </strong>
      {complete ? ". The search was complete." : ". The search was not complete."}
    </p>
  );
}

function Lead({ diff, before, after }: Sides & { diff: Diff }) {
  const { reading, check } = useAnalysis();
  const { changes, configurations, added, traffic } = diff;
  const shared = reading.value?.shared ?? [];
  const compared = [...configurations.map(({ name }) => name), ...added];
  const missed = check.value?.configurations.filter(({ name }) => !compared.includes(name)) ?? [];
  const on = (releases: string[]) => (releases.length > 0 ? ` on ${[...new Set(releases)].join(" or ")}` : "");
  return (
    <>
      <div class="lead">
        <Headline diff={diff} />
        <p class="muted">
          From {subjectOf(before)}
          {on(configurations.map(({ coredns_before }) => coredns_before))} to {subjectOf(after)}
          {on(configurations.map(({ coredns_after }) => coredns_after))}.
          {shared.length > 0 && ` Both sides use ${shared.join(", ")}.`}
        </p>
        {traffic && (
          <p class="muted">
            The log has {trafficText(traffic)}.
            {traffic.other_lines > 0 && ` It also has ${count(traffic.other_lines, "other line")}.`}
          </p>
        )}
        {!traffic && changes.length > 0 && (
          <p class="muted">Drop a log of CoreDNS's queries on the page, to count those that each change affects.</p>
        )}
      </div>
      {after.paths.includes(".") && (
        <Remarks
          title="Not compared"
          tone="error"
          remarks={missed.map(
            ({ name }) => `A search of the folder passes over \`${name}\`. End its name in \`.yaml\` or \`.corefile\`.`,
          )}
        />
      )}
    </>
  );
}

/** The words after `diff`. There are none if a side is neither one file nor one folder. */
function sideWords({ before, after }: Sides, from: string): string[] | undefined {
  if (before.paths.length !== 1 || after.paths.length !== 1) return undefined;
  return [...pathWords([...before.paths, ...after.paths]), ...option("--from", from)];
}

function releaseWords(inputs: Inputs, to: string): string[] {
  return ["--to", to, ...pathWords(inputs.paths)];
}

export function DiffView() {
  const { workspace, update, act } = useSession();
  const { reading, inputs, supported } = useAnalysis();
  const releases = supported?.releases.toReversed() ?? [];
  const { from, to } = workspace.diff;
  const oldPaths = reading.value?.oldPaths ?? [];
  const leftover = reading.value !== undefined && isLeftover(workspace, reading.value);

  let sides: Sides | undefined;
  if (inputs && to) sides = { before: inputs, after: inputs };
  else if (inputs && reading.value && oldPaths.length > 0 && !leftover) sides = sidesOf(reading.value, from);
  const logNames = reading.value ? usedAs(reading.value, "log") : [];
  const logs = workspace.files.filter(({ name }) => logNames.includes(name)).map(({ name, text }) => [name, text]);
  const job = useJob("diff", sides && [sides.after, to || sides.before, Object.fromEntries(logs)]);
  const words = sides && (to ? releaseWords(sides.after, to) : sideWords(sides, from));

  function adoptLeftover(): void {
    const files = workspace.files.map((file) => (oldPaths.includes(file.name) ? { ...file, isExample: false } : file));
    act("Kept the example's old side", { files });
  }

  const invitation = leftover ? (
    <>
      <p>{oldPaths.join(", ")} came with the example, so it is not compared with your own text.</p>
      <button type="button" onClick={adoptLeftover}>
        Compare them anyway
      </button>
    </>
  ) : (
    "There is no old side yet. Keep the present text and then edit it, to see which queries change their answer."
  );

  return (
    <>
      <div class="form">
        <Picker
          label="Compare with"
          value={to}
          choices={[
            ["", "the old side"],
            ...releases.map((release) => [release, `the same text on ${release}`] as const),
          ]}
          onChange={(to) => update({ diff: { from, to } })}
        />
        {!to && (
          <>
            <Picker
              label="Old release"
              value={from}
              choices={[["", "the same"], ...releases]}
              onChange={(from) => update({ diff: { from, to } })}
            />
            <OldSideButtons />
          </>
        )}
      </div>
      <Outcome job={job} idle={inputs && invitation}>
        {(diff) => (
          <>
            {sides && <Lead diff={diff} {...sides} />}
            <ul class="changes">
              <Paged items={diff.changes}>{(change) => <DifferenceRow change={change} chains={diff.chains} />}</Paged>
            </ul>
            <Remarks title="Added configurations" remarks={diff.added} />
            <Remarks title="Removed configurations" tone="error" remarks={diff.removed} />
            <Remarks title="Edits with no change of answer" remarks={diff.settings} />
            <Remarks title="Could hide a change" tone="warning" remarks={diff.gaps} />
            <Remarks title="Assumed" remarks={diff.assumptions} />
          </>
        )}
      </Outcome>
      {words && inputs && (
        <Command words={["diff", ...words, ...option("--traffic", ...logNames), ...settingsWords(inputs.settings)]} />
      )}
    </>
  );
}
