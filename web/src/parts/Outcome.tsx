// The frame in which a job's result, or its failure, is shown.
import type { ComponentChildren } from "preact";
import { useAnalysis } from "../engine/analysis";
import type { Failure } from "../engine/inputs";
import { type Progress, retryFailedJobs } from "../engine/useJob";
import { Advice, Prose, withoutFlags } from "./Prose";

export function FailureBox({ failure }: { failure: Failure }) {
  return (
    <div class="failure" role="status">
      <p>
        <Prose text={withoutFlags(failure.message)} />
      </p>
      <Advice text={failure.help} />
      {failure.kind === "engine" && (
        <button type="button" onClick={retryFailedJobs}>
          Try again
        </button>
      )}
    </div>
  );
}

interface Props<T> {
  job: Progress<T>;
  /** What to show while the job has not been given what it needs. */
  idle?: ComponentChildren;
  /** What to show above the result, whatever becomes of the job. */
  lead?: ComponentChildren;
  children(value: T): ComponentChildren;
}

export function Outcome<T>({ job, idle, lead, children }: Props<T>) {
  const { reading } = useAnalysis();
  // Every job starts from what the tabs were read as.
  const failure = reading.failure ?? job.failure;
  const isPending = reading.isPending || job.isPending;
  const isWorking = job.isPending || !reading.value;
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
    <div class="outcome" aria-busy={isPending} tabIndex={0}>
      {lead}
      {job.value !== undefined && children(job.value)}
      {failure && <FailureBox failure={failure} />}
      {job.value === undefined && !failure && (
        <div class="empty">{isWorking ? "Working…" : (idle ?? "There is no Corefile yet.")}</div>
      )}
    </div>
  );
}
