// Work that is kept in the browser between visits.
import { parseWorkspace, VERSION, type Workspace } from "./workspace";

// Each version has its own key, so that one playground never overwrites what another can read.
const KEY = `coreplan.workspace.v${VERSION}`;

export function loadSaved(): Workspace | undefined {
  try {
    return parseWorkspace(JSON.parse(localStorage.getItem(KEY) ?? ""));
  } catch {
    return undefined;
  }
}

/** False if the browser's storage is full or switched off. */
export function store(key: string, value: string): boolean {
  try {
    localStorage.setItem(key, value);
    return true;
  } catch {
    return false;
  }
}

export function stored(key: string): string | null {
  try {
    return localStorage.getItem(key);
  } catch {
    return null;
  }
}

export function save(workspace: Workspace): boolean {
  return store(KEY, JSON.stringify(workspace));
}
