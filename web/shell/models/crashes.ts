/** Keeps a model that crashes the tab as it opens from loading by itself, and crashing it again. */

const KEY = "tabthink.v1.opening";

/** Session storage outlives a crash, and belongs to one tab. A browser may deny it. */
function withStorage<T>(use: (storage: Storage) => T): T | undefined {
  try {
    return use(sessionStorage);
  } catch {
    return undefined;
  }
}

export function setOpening(opening: boolean): void {
  withStorage((storage) => (opening ? storage.setItem(KEY, "1") : storage.removeItem(KEY)));
}

/** Whether the last opening neither ended nor was left by closing the page. */
export function openingCrashed(): boolean {
  return Boolean(withStorage((storage) => storage.getItem(KEY)));
}

addEventListener("pagehide", () => setOpening(false));
