// The browser's small synchronous stores, either of which may be full or switched off.

type Store = "localStorage" | "sessionStorage";

/** Whether it was stored. */
export function store(where: Store, key: string, value: string): boolean {
  try {
    window[where].setItem(key, value);
    return true;
  } catch {
    return false;
  }
}

export function stored(where: Store, key: string): string | null {
  try {
    return window[where].getItem(key);
  } catch {
    return null;
  }
}
