// Runs jobs in the worker, one at a time, and replaces a worker that dies or runs long.
import type { Failure } from "./inputs";
import type { Arguments, JobName, Value } from "./jobs";

const MOST_SECONDS = 10;

export interface Request {
  name: JobName;
  args: unknown[];
}

/** It has neither field if the job was called off before it began. */
export interface Result<T> {
  value?: T;
  failure?: Failure;
}

interface Job {
  request: Request;
  signal?: AbortSignal;
  finish(result: Result<unknown>): void;
}

const waiting: Job[] = [];
let running: Job | undefined;
let worker: Worker | undefined;
let isReady = false;
let timer: ReturnType<typeof setTimeout> | undefined;

export function run<Name extends JobName>(
  name: Name,
  args: Arguments<Name>,
  signal?: AbortSignal,
): Promise<Result<Value<Name>>> {
  return new Promise((resolve) => {
    waiting.push({ request: { name, args }, signal, finish: resolve as Job["finish"] });
    advance();
  });
}

function advance(): void {
  while (waiting[0]?.signal?.aborted) waiting.shift()?.finish({});
  if (running || waiting.length === 0) return;
  worker ??= start();
  if (!isReady) return;
  running = waiting.shift();
  timer = setTimeout(() => abandon(`The engine was restarted after ${MOST_SECONDS} seconds`), MOST_SECONDS * 1000);
  worker.postMessage(running?.request);
}

function finish(result: Result<unknown>): void {
  clearTimeout(timer);
  running?.finish(result);
  running = undefined;
  advance();
}

function start(): Worker {
  const started = new Worker(new URL("./worker.ts", import.meta.url), { type: "module" });
  started.onmessage = ({ data }: MessageEvent<Result<unknown> | "ready">) => {
    isReady = true;
    finish(data === "ready" ? {} : data);
  };
  started.onerror = (event) => {
    event.preventDefault();
    abandon(isReady ? `The engine stopped and was restarted: ${event.message}` : "The engine could not be loaded");
  };
  return started;
}

function abandon(message: string): void {
  const failure: Failure = { message, help: "your text is intact", location: null, kind: "engine" };
  // Otherwise each job in turn would try to load it.
  if (!isReady) for (const job of waiting.splice(0)) job.finish({ failure });
  worker?.terminate();
  worker = undefined;
  isReady = false;
  finish({ failure });
}
