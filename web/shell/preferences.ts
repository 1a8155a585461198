/** Small texts that the page needs before Python has started. A browser may deny the storage; then they last for the visit. */

export const PREFIX = "tabthink.v1.";

/** `tab` outlives a reload or a crash, and belongs to one tab. */
type Place = "browser" | "tab";

function withStorage<T>(place: Place, use: (storage: Storage) => T): T | undefined {
  try {
    return use(place === "tab" ? sessionStorage : localStorage);
  } catch {
    return undefined;
  }
}

export function recall(key: string, place: Place = "browser"): string | null {
  return withStorage(place, (storage) => storage.getItem(PREFIX + key)) ?? null;
}

/** Nothing if the key is absent or does not hold JSON. */
export function recallJson<T>(key: string): T | undefined {
  return withStorage("browser", () => JSON.parse(recall(key) ?? "null")) ?? undefined;
}

let stopped = false;

/** From now on, this page stores nothing more. */
export function stopKeeping(): void {
  stopped = true;
}

/** Stores `value`; an empty one is removed. Returns whether that worked. */
export function keep(key: string, value: string, place: Place = "browser"): boolean {
  if (stopped) return true;
  const store = (storage: Storage) => {
    if (value) storage.setItem(PREFIX + key, value);
    else storage.removeItem(PREFIX + key);
    return true;
  };
  return withStorage(place, store) ?? !value;
}

export function keptKeys(): string[] {
  const keys = withStorage("browser", Object.keys) ?? [];
  return keys.filter((key) => key.startsWith(PREFIX)).map((key) => key.slice(PREFIX.length));
}
