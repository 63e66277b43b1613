import { CoreplanError, init } from "coreplan";
import type { Request, Result } from "./client";
import { jobs } from "./jobs";

// Any other exception leaves the module in an unknown state. It goes uncaught, so that the page replaces this worker.
function run({ name, args }: Request): Result<unknown> {
  try {
    return { value: (jobs[name] as (...args: unknown[]) => unknown)(...args) };
  } catch (error) {
    if (!(error instanceof CoreplanError)) throw error;
    return { failure: { message: error.message, help: error.help, kind: error.refusal ? "refusal" : "input" } };
  }
}

self.onmessage = (event: MessageEvent<Request>) => postMessage(run(event.data));
init().then(() => postMessage("ready"), reportError);
