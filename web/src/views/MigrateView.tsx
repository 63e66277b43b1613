import type { Migration } from "coreplan";
import type { Inputs } from "../engine/jobs";
import { useJob } from "../engine/useJob";
import { Command } from "../parts/Copy";
import { Picker, Switch } from "../parts/fields";
import { count } from "../parts/Prose";
import { Outcome, Remarks } from "../parts/results";
import { option, pathWords, settingsWords } from "../state/inputs";
import { useSession } from "../state/session";
import { Changes } from "./Changes";

function verdict({ obstacles, edits }: Migration): string {
  if (obstacles.length > 0) return `${count(obstacles.length, "obstacle")}, so nothing is changed`;
  return edits.length > 0 ? count(edits.length, "edit") : "no edit is needed";
}

export function MigrateView({ inputs, releases }: { inputs: Inputs; releases: string[] }) {
  const { workspace, update } = useSession();
  const { defaults } = workspace.migrate;
  const to = workspace.migrate.to || releases.at(-1);
  const job = useJob("migrate", to ? [inputs, { to, defaults }] : undefined);

  return (
    <>
      <div class="form">
        <Picker
          label="To CoreDNS"
          value={to ?? ""}
          choices={releases.toReversed()}
          onChange={(to) => update({ migrate: { to, defaults } })}
        />
        <Switch
          label="Add the newer stock settings"
          value={defaults}
          onChange={(defaults) => update({ migrate: { ...workspace.migrate, defaults } })}
        />
      </div>
      <Outcome job={job}>
        {({ configurations: all, changes, diffs }) => (
          <>
            {all.map((it) => (
              <p class="lead">
                <strong>{it.name}</strong> from {it.from} to {it.to}: {verdict(it)}
              </p>
            ))}
            <Remarks title="Cannot be translated" tone="error" remarks={all.flatMap((it) => it.obstacles)} />
            <Changes changes={changes} diffs={diffs} isStale={job.isPending} also={{ coredns: to }} />
            <Remarks title="Reasons" remarks={all.flatMap((it) => it.edits)} />
            <Remarks title="Behaves differently" tone="warning" remarks={all.flatMap((it) => it.behaviour)} />
            <Remarks title="Assumed" remarks={[...new Set(all.flatMap((it) => it.assumptions))]} />
          </>
        )}
      </Outcome>
      <Command
        words={[
          "migrate",
          ...pathWords(inputs.paths),
          ...option("--to", to),
          ...(defaults ? ["--defaults"] : []),
          ...settingsWords(inputs.settings),
          "--diff",
        ]}
      />
    </>
  );
}
