// A stored document is kept while a stored chat or draft names it, or while any tab or worker has a hold on it.
// A hold is a shared Web Lock, so it ends with its tab however that ends. shell/documents/release.ts removes the rest.

export const lockOf = (id: string): string => `tabthink-hold:${id}`;

/** Takes a hold on a document, or on a chat's drafts. Gives the function that ends it. */
export function hold(id: string): Promise<() => void> {
  return new Promise((resolve, reject) => {
    navigator.locks
      .request(lockOf(id), { mode: "shared" }, () => new Promise<void>((release) => resolve(() => release())))
      .catch(reject);
  });
}
