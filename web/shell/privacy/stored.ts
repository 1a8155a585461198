/**
 * All that Tabthink has stored in this browser. It is found by asking the browser for every name that starts with
 * `tabthink`, so a new store is counted and erased too. Other sites on the origin keep theirs.
 */

import { openDB } from "idb";
import { DATABASE } from "../../network/ledger";

export type Kind = "chats" | "documents" | "models" | "settings" | "site" | "packages" | "hosts" | "other";

export interface Item {
  kind: Kind;
  /** The bytes of its content, and for chats and documents how many there are. */
  measure(): Promise<{ bytes: number; count?: number }>;
  erase(): Promise<unknown>;
}

const isOurs = (name = "") => name.startsWith("tabthink");
const sum = (numbers: number[]) => numbers.reduce((all, each) => all + each, 0);
const encoder = new TextEncoder();

function bytesIn(value: unknown): number {
  if (value instanceof Blob) return value.size;
  if (value instanceof ArrayBuffer || ArrayBuffer.isView(value)) return value.byteLength;
  if (typeof value === "object" && value) return sum(Object.values(value).map(bytesIn));
  return encoder.encode(String(value ?? "")).length;
}

/** For each known database, its kind, and the store that has a record for each thing in it. */
const DATABASES: Record<string, [Kind, string?]> = {
  "tabthink-chats": ["chats", "heads"],
  "tabthink-documents": ["documents", "documents"],
  [DATABASE]: ["hosts"],
};

function database(name: string): Item {
  const [kind, counted] = DATABASES[name] ?? ["other"];
  return {
    kind,
    async measure() {
      const opened = await openDB(name);
      try {
        let bytes = 0;
        for (const store of opened.objectStoreNames)
          for await (const { value } of opened.transaction(store).store) bytes += bytesIn(value);
        return { bytes, count: counted ? await opened.count(counted) : undefined };
      } finally {
        opened.close();
      }
    },
    // One that another tab holds open goes when that lets go. Meanwhile it is still listed.
    erase: () =>
      new Promise((resolve) => {
        const request = indexedDB.deleteDatabase(name);
        request.onsuccess = request.onerror = request.onblocked = resolve;
      }),
  };
}

function cache(name: string): Item {
  return {
    kind: name.startsWith("tabthink:") ? "site" : name === "tabthink-packages" ? "packages" : "other",
    async measure() {
      const opened = await caches.open(name);
      let bytes = 0;
      for (const key of await opened.keys()) bytes += (await (await opened.match(key))?.blob())?.size ?? 0;
      return { bytes };
    },
    erase: () => caches.delete(name),
  };
}

async function bytesUnder(handle: FileSystemHandle): Promise<number> {
  if (handle instanceof FileSystemFileHandle) return (await handle.getFile()).size;
  const inside = await Array.fromAsync((handle as FileSystemDirectoryHandle).values());
  return sum(await Promise.all(inside.map(bytesUnder)));
}

async function folders(): Promise<Item[]> {
  const root = await navigator.storage?.getDirectory?.().catch(() => undefined);
  if (!root) return [];
  return (await Array.fromAsync(root.values()))
    .filter(({ name }) => isOurs(name))
    .map((handle) => ({
      kind: "models",
      measure: async () => ({ bytes: await bytesUnder(handle) }),
      erase: () => root.removeEntry(handle.name, { recursive: true }),
    }));
}

function keys(storage: Storage): Item[] {
  return Object.keys(storage)
    .filter(isOurs)
    .map((key) => ({
      kind: "settings",
      measure: async () => ({ bytes: bytesIn([key, storage.getItem(key)]) }),
      erase: async () => storage.removeItem(key),
    }));
}

export async function storedItems(): Promise<Item[]> {
  const databases = (await indexedDB.databases()).flatMap(({ name }) => (name && isOurs(name) ? name : []));
  const cacheNames = ((await globalThis.caches?.keys()) ?? []).filter(isOurs);
  return [
    ...databases.map(database),
    ...(await folders()),
    ...cacheNames.map(cache),
    ...[localStorage, sessionStorage].flatMap(keys),
  ];
}

export type Sizes = Partial<Record<Kind, { bytes: number; count?: number }>>;

export async function sizes(): Promise<Sizes> {
  const found: Sizes = {};
  for (const { kind, measure } of await storedItems()) {
    const { bytes, count } = await measure();
    found[kind] = { bytes: bytes + (found[kind]?.bytes ?? 0), count };
  }
  return found;
}
