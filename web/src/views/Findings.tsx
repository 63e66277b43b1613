import type { Finding, Report, Summary } from "coreplan";
import { useState } from "preact/hooks";
import { useAnalysis } from "../engine/analysis";
import { usedAs } from "../engine/inputs";
import { useJob } from "../engine/useJob";
import { Command } from "../parts/Copy";
import { Located } from "../parts/Located";
import { FailureBox, Outcome } from "../parts/Outcome";
import { Advice, capitalised, count, Prose, withoutFlags } from "../parts/Prose";
import { Badge, Paged, Remarks } from "../parts/results";
import { pathWords, settingsWords } from "../state/commands";
import { formOf } from "../state/question";
import { useSession } from "../state/session";
import type { Workspace } from "../state/workspace";
import { Declarations, SupplyButton } from "./Supplies";

function StartBadge({ configurations }: Pick<Report, "configurations">) {
  const any = (starts: Summary["starts"]) => configurations.some((summary) => summary.starts === starts);
  if (any("no")) return <Badge tone="error">Will not start</Badge>;
  return any("unknown") ? <Badge tone="note">May start</Badge> : <Badge tone="good">Starts</Badge>;
}

function subjectOf(configurations: Summary[]): string {
  const [only, other] = configurations;
  if (other || !only) return count(configurations.length, "configuration");
  const platform = only.platforms.length > 0 ? `${only.platforms.join(" or ")}, ` : "";
  return `${platform}CoreDNS ${only.coredns}${only.coredns_is_guess ? " (a guess)" : ""}`;
}

function Verdict({ report, unreadable }: { report: Report; unreadable: number }) {
  const counts = ["error", "warning", "note"].flatMap((severity) => {
    const number = report.findings.filter((finding) => finding.severity === severity).length;
    return number ? count(number, severity) : [];
  });
  if (unreadable > 0) counts.unshift(`${count(unreadable, "file")} left out`);
  return (
    <div class="verdict" role="status">
      <StartBadge configurations={report.configurations} />
      <strong>{counts.join(", ") || "No findings"}</strong>
      <span class="muted">{subjectOf(report.configurations)}</span>
    </div>
  );
}

function Item({ finding, onFix }: { finding: Finding; onFix(finding: Finding): void }) {
  const { update } = useSession();
  const configurations = useAnalysis().check.value?.configurations ?? [];
  const [isOpen, setOpen] = useState(false);
  const rule = useJob("explain", isOpen ? [finding.rule] : undefined).value;
  const { severity, witness, fix, supply, help } = finding;
  const isForAnotherRelease = finding.rule === "not-in-release" && !fix && !supply;

  function openView(change: Partial<Workspace>): void {
    update(change);
    document.getElementById("view-panel")?.scrollIntoView({ block: "nearest" });
  }

  return (
    <li class={`finding ${severity}`}>
      <Located at={finding}>
        <span class="severity">{severity}</span> <Prose text={withoutFlags(finding.message)} />
      </Located>
      <div class="details">
        {finding.labels.map((label) => (
          <Located at={label}>
            <Prose text={capitalised(label.message)} />
          </Located>
        ))}
        {finding.notes.map((note) => (
          <Advice text={note} />
        ))}
        {!fix && <Advice text={help} />}
        {configurations.length > 1 && finding.configurations.length > 0 && (
          <p>In {finding.configurations.join(", ")}</p>
        )}
        {rule?.kind === "rule" && (
          <p class="explanation">
            <Prose text={`${rule.explanation}\n\n${rule.cure}`} />
          </p>
        )}
      </div>
      <div class="buttons">
        {fix && (
          <button type="button" class="fix" onClick={() => onFix(finding)}>
            Fix: <Prose text={fix.title} inControl />
          </button>
        )}
        {supply && <SupplyButton supply={supply} />}
        {isForAnotherRelease && (
          <button type="button" onClick={() => openView({ view: "migrate" })}>
            Open Migrate
          </button>
        )}
        {witness && (
          <button
            type="button"
            title={`Query ${witness.name}`}
            onClick={() =>
              openView({ view: "query", select: finding.configurations[0] ?? "", question: formOf(witness) })
            }
          >
            Trace it
          </button>
        )}
        {fix?.safety === "unsafe" && <span class="muted">The fix may change answers.</span>}
        <button
          type="button"
          class="quiet rule"
          title="Explain this rule"
          aria-expanded={isOpen}
          onClick={() => setOpen(!isOpen)}
        >
          {finding.rule}
        </button>
      </div>
    </li>
  );
}

export function Findings({ onFix }: { onFix(finding: Finding): void }) {
  const { workspace } = useSession();
  const { reading, check, own } = useAnalysis();
  const unreadable = reading.value?.unreadable ?? [];
  const unused = reading.value ? usedAs(reading.value, "unused") : [];
  const unusedTexts = unused.filter((name) => workspace.files.some((file) => file.name === name && file.text.trim()));
  return (
    <section class="findings" aria-label="Findings">
      {check.value && <Verdict report={check.value} unreadable={unreadable.length} />}
      <Declarations />
      <Outcome
        job={check}
        lead={unreadable.map((failure) => <FailureBox failure={failure} />)}
        idle={unreadable.length > 0 ? "" : undefined}
      >
        {({ findings, configurations }) => (
          <>
            <ul>
              <Paged items={findings}>
                {(finding) => (
                  <Item key={`${finding.rule} ${finding.message} ${finding.line}`} finding={finding} onFix={onFix} />
                )}
              </Paged>
            </ul>
            <Remarks title="Assumed" remarks={[...new Set(configurations.flatMap(({ assumptions }) => assumptions))]} />
            <Remarks
              title="Not used"
              remarks={unusedTexts.map(
                (name) => `Nothing reads \`${name}\`. Name its tab as the Corefile names the file.`,
              )}
            />
          </>
        )}
      </Outcome>
      {own && <Command words={["check", ...pathWords(own.paths), ...settingsWords(own.settings)]} />}
    </section>
  );
}
