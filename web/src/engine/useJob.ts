import { useEffect, useState } from "preact/hooks";
import { type Result, run } from "./client";
import type { Arguments, JobName, Value } from "./jobs";

export interface Progress<T> extends Result<T> {
  /** The result, if there is one, is of earlier arguments. */
  isPending: boolean;
  retry(): void;
}

/** Runs a job whenever its arguments change, and not at all without them. */
export function useJob<Name extends JobName>(name: Name, args: Arguments<Name> | undefined): Progress<Value<Name>> {
  const [attempt, setAttempt] = useState(0);
  const [done, setDone] = useState<{ key: string; result: Result<Value<Name>> }>();
  const key = JSON.stringify([name, args, attempt]);

  useEffect(() => {
    if (!args) return;
    const controller = new AbortController();
    run(name, args, controller.signal).then((result) => controller.signal.aborted || setDone({ key, result }));
    return () => controller.abort();
  }, [key]);

  const retry = () => setAttempt(attempt + 1);
  return args ? { ...done?.result, isPending: done?.key !== key, retry } : { isPending: false, retry };
}
