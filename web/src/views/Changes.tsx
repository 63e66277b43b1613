import type { FileChange } from "coreplan";
import { CopyButton } from "../parts/Copy";
import { Section, TextDiff } from "../parts/results";

interface Props {
  changes: FileChange[];
  /** One for each change. */
  diffs: string[];
  /** It is absent while the changes are those of earlier choices. */
  onApply?(): void;
}

/** Each changed file's diff, with a button that applies them all. */
export function Changes({ changes, diffs, onApply }: Props) {
  return (
    <>
      {changes.map(({ file, after }, index) => (
        <Section
          title={`Changes to ${file}`}
          action={
            <span class="buttons">
              <CopyButton text={after} what={`the new ${file}`} />
              {index === 0 && (
                <button type="button" class="fix" aria-disabled={!onApply} onClick={onApply}>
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
