import type { Finding, Report, Summary } from "coreplan";
import { useState } from "preact/hooks";
import type { Inputs, Value } from "../engine/jobs";
import { type Progress, useJob } from "../engine/useJob";
import { Command } from "../parts/Copy";
import { Located } from "../parts/Located";
import { capitalised, count, Prose } from "../parts/Prose";
import { Badge, Outcome, Paged, Remarks } from "../parts/results";
import { pathWords, settingsWords } from "../state/inputs";
import { useSession } from "../state/session";

function Verdict({ configurations, findings }: Report) {
  const any = (starts: Summary["starts"]) => configurations.some((it) => it.starts === starts);
  const counts = ["error", "warning", "note"].flatMap((severity) => {
    const number = findings.filter((it) => it.severity === severity).length;
    return number ? count(number, severity) : [];
  });
  const [only, other] = configurations;
  const platform = only?.platforms.length ? `${only.platforms.join(" or ")}, ` : "";
  return (
    <div class="verdict" role="status">
      {any("no") ? (
        <Badge tone="error">Will not start</Badge>
      ) : (
        <Badge tone={any("unknown") ? "note" : "good"}>{any("unknown") ? "May start" : "Starts"}</Badge>
      )}
      <strong>{counts.join(", ") || "No findings"}</strong>
      <span class="muted" title={only?.coredns_reason}>
        {other || !only ? count(configurations.length, "configuration") : `${platform}CoreDNS ${only.coredns}`}
      </span>
    </div>
  );
}

function Item({ finding, onFix }: { finding: Finding; onFix(finding: Finding): void }) {
  const { update } = useSession();
  const [isOpen, setOpen] = useState(false);
  const rule = useJob("explain", isOpen ? [finding.rule] : undefined).value;
  const { severity, witness, fix, help } = finding;

  function trace(): void {
    const { name = "", type = "A", namespace = "", client = "", server = "", tcp = false } = witness ?? {};
    const select = finding.configurations[0] ?? "";
    update({ view: "query", select, question: { name, type, namespace, client, server, tcp } });
    document.getElementById("view-panel")?.scrollIntoView({ block: "nearest" });
  }

  return (
    <li class={`finding ${severity}`}>
      <Located at={finding}>
        <span class="severity">{severity}</span> <Prose text={finding.message} />
      </Located>
      <div class="details">
        {finding.labels.map((label) => (
          <Located at={label}>
            <Prose text={capitalised(label.message)} />
          </Located>
        ))}
        {[...finding.notes, ...(help && !fix ? [help] : [])].map((note) => (
          <p>
            <Prose text={capitalised(note)} />
          </p>
        ))}
        {rule?.kind === "rule" && (
          <p class="explanation">
            <Prose text={`${rule.explanation}\n\n${rule.cure}`} />
          </p>
        )}
      </div>
      <div class="buttons">
        {fix && (
          <button type="button" class="fix" onClick={() => onFix(finding)}>
            Fix: <Prose text={fix.title} />
          </button>
        )}
        {witness && (
          <button type="button" title={`Query ${witness.name}`} onClick={trace}>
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

interface Props {
  check: Progress<Value<"check">>;
  inputs: Inputs;
  onFix(finding: Finding): void;
}

export function Findings({ check, inputs, onFix }: Props) {
  return (
    <section class="findings" aria-label="Findings">
      {check.value && <Verdict {...check.value} />}
      <Outcome job={check}>
        {({ findings, configurations }) => (
          <>
            <ul>
              <Paged items={findings}>
                {(finding) => (
                  <Item key={`${finding.rule} ${finding.message} ${finding.line}`} finding={finding} onFix={onFix} />
                )}
              </Paged>
            </ul>
            <Remarks title="Assumed" remarks={[...new Set(configurations.flatMap((it) => it.assumptions))]} />
          </>
        )}
      </Outcome>
      <Command words={["check", ...pathWords(inputs.paths), ...settingsWords(inputs.settings)]} />
    </section>
  );
}
