import { init } from "coreplan";
import type { Request } from "./client";
import { jobs } from "./jobs";
import { attempt } from "./projects";

self.onmessage = ({ data: { name, args } }: MessageEvent<Request>) => {
  const job = jobs[name] as (...args: unknown[]) => unknown;
  postMessage(attempt(() => job(...args)));
};
init().then(() => postMessage("ready"), reportError);
