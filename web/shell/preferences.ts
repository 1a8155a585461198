/** Small texts that the page needs before Python has started. A browser may deny the storage; then they last for the visit. */

const PREFIX = "tabthink.v1.";

export function recall(key: string): string | null {
  try {
    return localStorage.getItem(PREFIX + key);
  } catch {
    return null;
  }
}

/** Stores `value`; an empty one is removed. Returns whether that worked. */
export function keep(key: string, value: string): boolean {
  try {
    if (value) localStorage.setItem(PREFIX + key, value);
    else localStorage.removeItem(PREFIX + key);
    return true;
  } catch {
    return false;
  }
}
