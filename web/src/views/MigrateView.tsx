import type { Migrated, Migration } from "coreplan";
import { useAnalysis } from "../engine/analysis";
import { useJob } from "../engine/useJob";
import { Command } from "../parts/Copy";
import { Picker, Switch } from "../parts/fields";
import { Outcome } from "../parts/Outcome";
import { count } from "../parts/Prose";
import { Remarks } from "../parts/results";
import { isLeftover, withPresentAsBaseline } from "../state/baseline";
import { option, pathWords, settingsWords } from "../state/commands";
import { useSession } from "../state/session";
import { Changes } from "./Changes";

function verdict({ obstacles, edits }: Migration): string {
  if (obstacles.length > 0) return `${count(obstacles.length, "obstacle")}, so nothing is changed`;
  return edits.length > 0 ? count(edits.length, "edit") : "no edit is needed";
}

export function MigrateView() {
  const { workspace, update, apply } = useSession();
  const { reading, own: inputs, supported } = useAnalysis();
  const releases = supported?.releases.toReversed() ?? [];
  const { from, defaults } = workspace.migrate;
  const to = workspace.migrate.to || releases[0];
  const set = (change: Partial<typeof workspace.migrate>) => update({ migrate: { ...workspace.migrate, ...change } });
  const job = useJob("migrate", inputs && to ? [inputs, { from: from || undefined, to, defaults }] : undefined);

  /** The text from before, on the release from before, is what Diff then compares the result with. */
  function applyMigration({ configurations, changes }: Migrated): void {
    if (!reading.value) return;
    const hasOwnOldSide = reading.value.oldPaths.length > 0 && !isLeftover(workspace, reading.value);
    const origins = [...new Set(configurations.map((migration) => migration.from))];
    // Configurations on different releases each state their own.
    const origin = origins.length === 1 ? (origins[0] ?? "") : "";
    apply(`Migrated to ${to}`, changes, {
      ...(hasOwnOldSide ? {} : withPresentAsBaseline(workspace, reading.value)),
      coredns: to,
      migrate: { ...workspace.migrate, from: "" },
      diff: { from: (hasOwnOldSide && workspace.diff.from) || origin, to: "" },
    });
  }

  return (
    <>
      <div class="form">
        <Picker label="From" value={from} choices={[["", "detect"], ...releases]} onChange={(from) => set({ from })} />
        <Picker label="To" value={to ?? ""} choices={releases} onChange={(to) => set({ to })} />
        <Switch label="Add the newer stock settings" value={defaults} onChange={(defaults) => set({ defaults })} />
      </div>
      <Outcome job={job} idle="There is no Corefile of your own to migrate yet.">
        {(migrated) => {
          const all = migrated.configurations;
          return (
            <>
              {all.map((migration) => (
                <p class="lead">
                  <strong>{migration.name}</strong> from {migration.from} to {migration.to}: {verdict(migration)}
                </p>
              ))}
              <Remarks title="Cannot be translated" tone="error" remarks={all.flatMap(({ obstacles }) => obstacles)} />
              <Changes {...migrated} onApply={job.isPending ? undefined : () => applyMigration(migrated)} />
              <Remarks title="Reasons" remarks={all.flatMap(({ edits }) => edits)} />
              <Remarks title="Behaves differently" tone="warning" remarks={all.flatMap(({ behaviour }) => behaviour)} />
              <Remarks title="Assumed" remarks={[...new Set(all.flatMap(({ assumptions }) => assumptions))]} />
            </>
          );
        }}
      </Outcome>
      {inputs && (
        <Command
          words={[
            "migrate",
            ...pathWords(inputs.paths),
            ...option("--from", from),
            ...option("--to", to),
            ...(defaults ? ["--defaults"] : []),
            ...settingsWords(inputs.settings),
            "--diff",
          ]}
        />
      )}
    </>
  );
}
