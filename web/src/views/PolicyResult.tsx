// One policy or test, which opens to show its proof or its counter-example.
import type { Answer, Chain, Proof, TestResult } from "coreplan";
import { useState } from "preact/hooks";
import { useAnalysis } from "../engine/analysis";
import { Located } from "../parts/Located";
import { count, Prose, withoutFlags } from "../parts/Prose";
import { Badge, Remarks, type Tone } from "../parts/results";
import { Traced } from "./Reply";
import { NotSupplied } from "./Supplies";

const PROOF_TONES: Record<Proof["verdict"], Tone> = { proved: "good", refuted: "error", undecided: "warning" };

/** A test of one name has no proof, and only passes or fails. */
function verdictOf({ proof, failures }: TestResult): { tone: Tone; word: string } {
  if (proof) return { tone: PROOF_TONES[proof.verdict], word: proof.verdict };
  return failures.length > 0 ? { tone: "error", word: "fails" } : { tone: "good", word: "passes" };
}

function evidenceText(proof: Proof | null | undefined, reply: Answer | null): string {
  if (!reply) {
    if (!proof) return "CoreDNS would not start.";
    return `It holds for ${count(proof.queries, "query", "queries")}, which together stand for all that it covers.`;
  }
  return `This is the way of \`${reply.name}\`, of type ${reply.type}.`;
}

interface Props {
  result: TestResult;
  chains: Chain[];
  /** Whether the results are about several configurations, so that each must name its own. */
  namesConfiguration: boolean;
}

export function PolicyResult({ result, chains, namesConfiguration }: Props) {
  const [isOpen, setOpen] = useState(false);
  const { own: inputs } = useAnalysis();
  const { tone, word } = verdictOf(result);
  const { title, configuration, failures, reply, proof } = result;
  return (
    <li class="disclosure policy">
      <details onToggle={(event) => setOpen(event.currentTarget.open)}>
        <summary>
          <Badge tone={tone}>{word}</Badge>
          <span class="what">
            <strong>{title}</strong>
            {namesConfiguration && <span class="muted"> on {configuration}</span>}
            {failures.map((failure) => (
              <span class="failure-line">
                <Prose text={withoutFlags(failure)} inControl />
              </span>
            ))}
          </span>
        </summary>
        {isOpen && (
          <div class="evidence">
            <Located at={result}>
              <Prose text={evidenceText(proof, reply)} />
            </Located>
            {reply && <Traced answer={reply} chains={chains} />}
            {reply && inputs && <NotSupplied answer={reply} inputs={inputs} />}
            <Remarks title="Assumed" remarks={proof?.assumptions ?? reply?.assumptions ?? []} />
          </div>
        )}
      </details>
    </li>
  );
}
