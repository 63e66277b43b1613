// The projects that the worker has open.
import { CoreplanError, Project } from "coreplan";
import type { Failure, Inputs } from "./inputs";

/** This is enough for both sides of a diff, one selection, and the project without its mounts. */
const MOST_OPEN = 4;
/** Each keystroke brings several jobs on the same files. The latest used is last. */
const projects = new Map<string, Project>();

export function open(inputs: Inputs): Project {
  const key = JSON.stringify(inputs);
  const project = projects.get(key) ?? new Project(inputs.files, inputs.paths, inputs.settings);
  projects.delete(key);
  projects.set(key, project);
  for (const [oldKey, old] of [...projects].slice(0, -MOST_OPEN)) {
    projects.delete(oldKey);
    old.free();
  }
  return project;
}

/** Any other exception leaves the module in an unknown state. It goes uncaught, so that the page replaces the worker. */
export function attempt<T>(job: () => T): { value?: T; failure?: Failure } {
  try {
    return { value: job() };
  } catch (error) {
    if (!(error instanceof CoreplanError)) throw error;
    const { message, help, location, kind } = error;
    return { failure: { message, help, location, kind } };
  }
}
