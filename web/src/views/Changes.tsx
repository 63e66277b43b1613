import type { FileChange } from "coreplan";
import { CopyButton } from "../parts/Copy";
import { Section, TextDiff } from "../parts/results";
import { withChanges } from "../state/files";
import { useSession } from "../state/session";
import type { Workspace } from "../state/workspace";

interface Props {
  changes: FileChange[];
  /** One for each change. */
  diffs: string[];
  isStale: boolean;
  /** What else changes when they are applied. */
  also?: Partial<Workspace>;
}

/** Each changed file's diff, with a button that applies them all. */
export function Changes({ changes, diffs, isStale, also }: Props) {
  const { update } = useSession();
  const apply = () => update((latest) => ({ ...withChanges(latest, changes), ...also }), "Applied the changes.");
  return (
    <>
      {changes.map(({ file, after }, index) => (
        <Section
          title={`Changes to ${file}`}
          action={
            <span class="buttons">
              <CopyButton text={after} what={`the new ${file}`} />
              {index === 0 && (
                <button type="button" class="fix" onClick={() => isStale || apply()}>
                  {changes.length > 1 ? "Apply all" : "Apply"}
                </button>
              )}
            </span>
          }
        >
          <TextDiff diff={diffs[index] ?? ""} />
        </Section>
      ))}
    </>
  );
}
