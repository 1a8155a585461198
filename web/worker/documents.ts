// The documents' database, apart from the chats'. The page, the reader and the worker all use it.
import { type DBSchema, type IDBPDatabase, openDB } from "idb";
import type { Attachment } from "../generated/protocol";
import { hold } from "./holds";

export interface Stored {
  /** What a message holds of it. */
  attachment: Attachment & { document: string };
  /** A Document, as JSON. Blobs are read only when asked for. */
  json: Blob;
  /** What Run finds in its working folder, by name. */
  files: [string, Blob][];
  /** Of its sentences, for search by meaning (documents/meaning.py). They are only a cache. */
  vectors?: { version: number; data: Blob };
}

interface Schema extends DBSchema {
  documents: { key: string; value: Stored };
}

async function using<T>(work: (database: IDBPDatabase<Schema>) => Promise<T>): Promise<T> {
  const database = await openDB<Schema>("tabthink-documents", 1, {
    upgrade: (made) => made.createObjectStore("documents", { keyPath: "attachment.document" }),
  });
  return work(database).finally(() => database.close());
}

export const get = (id: string) => using((database) => database.get("documents", id));
export const all = () => using((database) => database.getAll("documents"));
export const ids = () => using((database) => database.getAllKeys("documents"));
export const remove = (id: string) => using((database) => database.delete("documents", id));

/** Vectors of another version are made again. */
const VECTORS_VERSION = 1;

export async function vectors(id: string): Promise<Uint8Array | undefined> {
  const kept = (await get(id))?.vectors;
  return kept?.version === VECTORS_VERSION ? new Uint8Array(await kept.data.arrayBuffer()) : undefined;
}

/** In one transaction, so that a document which was deleted meanwhile does not come back. */
export const keepVectors = (id: string, data: Uint8Array<ArrayBuffer>) =>
  using(async (database) => {
    const { store, done } = database.transaction("documents", "readwrite");
    const stored = await store.get(id);
    const vectors = { version: VECTORS_VERSION, data: new Blob([data]) };
    await Promise.all([stored && store.put({ ...stored, vectors }), done]);
  });

/** How long a document is held after it is stored, so that its id can reach the draft that will hold it. */
const HANDOVER_MS = 2000;

export async function put(stored: Stored): Promise<void> {
  const release = await hold(stored.attachment.document);
  await using((database) => database.put("documents", stored)).finally(() =>
    setTimeout(release, HANDOVER_MS),
  );
}
