// The switch for the network, and the record of hosts. They are in IndexedDB, since workers can read nothing else.
// This is part of every worker, so it does without a library.

export const DATABASE = "tabthink-privacy";
const CHANNEL = "tabthink-network";

/** Why a request is made. One that does not say is recorded as `other`. */
export type Purpose = "site" | "model" | "server" | "package" | "link" | "other";

/** All requests to one host for one purpose. Times are milliseconds since 1970. */
export interface Contact {
  host: string;
  purpose: Purpose;
  count: number;
  first: number;
  last: number;
  /** The method and path of the last one. A query may hold a secret, and is left out. */
  request: string;
}

const resultOf = <T>(request: IDBRequest<T>) =>
  new Promise<T>((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

async function using<T>(
  store: "settings" | "contacts",
  mode: IDBTransactionMode,
  work: (store: IDBObjectStore) => Promise<T>,
): Promise<T> {
  const opening = indexedDB.open(DATABASE, 1);
  opening.onupgradeneeded = () => {
    opening.result.createObjectStore("settings");
    opening.result.createObjectStore("contacts", { keyPath: ["host", "purpose"] });
  };
  const database = await resultOf(opening);
  try {
    // The switch must outlive a crash.
    const transaction = database.transaction(store, mode, {
      durability: store === "settings" ? "strict" : "default",
    });
    const done = new Promise((resolve, reject) => {
      transaction.oncomplete = resolve;
      transaction.onabort = () => reject(transaction.error);
    });
    return (await Promise.all([work(transaction.objectStore(store)), done]))[0];
  } finally {
    database.close();
  }
}

export const isForbidden = async (): Promise<boolean> =>
  (await using("settings", "readonly", (store) => resultOf(store.get("forbidden")))) === true;

/** What every page and worker is told: that the switch has moved, or that a request was made. */
export type News = { forbidden: boolean } | { contacted: string };

function tell(news: News): void {
  const channel = new BroadcastChannel(CHANNEL);
  channel.postMessage(news);
  channel.close();
}

/** Gives the function that ends it. */
export function listen(listener: (news: News) => void): () => void {
  const channel = new BroadcastChannel(CHANNEL);
  channel.onmessage = ({ data }) => listener(data);
  return () => channel.close();
}

export async function setForbidden(forbidden: boolean): Promise<void> {
  await using("settings", "readwrite", (store) => resultOf(store.put(forbidden, "forbidden")));
  tell({ forbidden });
}

export const contacts = (): Promise<Contact[]> =>
  using("contacts", "readonly", (store) => resultOf(store.getAll()));

export async function record({ host, pathname }: URL, method: string, purpose: Purpose): Promise<void> {
  const [last, request] = [Date.now(), `${method} ${pathname.slice(0, 200)}`];
  await using("contacts", "readwrite", async (store) => {
    const { count = 0, first = last }: Partial<Contact> = (await resultOf(store.get([host, purpose]))) ?? {};
    store.put({ host, purpose, count: count + 1, first, last, request } satisfies Contact);
  });
  tell({ contacted: host });
}
