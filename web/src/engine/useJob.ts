import { useEffect, useState } from "preact/hooks";
import { type Result, run } from "./client";
import type { Arguments, JobName, Value } from "./jobs";

export interface Progress<T> extends Result<T> {
  /** The result, if there is one, is of earlier arguments. */
  isPending: boolean;
}

/** For each job that the engine itself failed, the way to run it again. */
const retries = new Set<() => void>();

/** When the engine fails, it takes several jobs with it, so they are all tried again together. */
export function retryFailedJobs(): void {
  for (const retry of [...retries]) retry();
}

/** Runs a job whenever its arguments change, and not at all without them. */
export function useJob<Name extends JobName>(name: Name, args: Arguments<Name> | undefined): Progress<Value<Name>> {
  const [attempt, setAttempt] = useState(0);
  const [done, setDone] = useState<{ key: string; result: Result<Value<Name>> }>();
  const key = JSON.stringify([name, args, attempt]);

  useEffect(() => {
    if (!args) return setDone(undefined);
    const controller = new AbortController();
    const retry = () => setAttempt(attempt + 1);
    run(name, args, controller.signal).then((result) => {
      if (controller.signal.aborted) return;
      if (result.failure?.kind === "engine") retries.add(retry);
      setDone({ key, result });
    });
    return () => {
      controller.abort();
      retries.delete(retry);
    };
  }, [key]);

  return args ? { ...done?.result, isPending: done?.key !== key } : { isPending: false };
}
