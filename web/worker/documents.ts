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

/** How long a document is held after it is stored, so that its id can reach the draft that will hold it. */
const HANDOVER_MS = 2000;

export async function put(stored: Stored): Promise<void> {
  const release = await hold(stored.attachment.document);
  await using((database) => database.put("documents", stored)).finally(() =>
    setTimeout(release, HANDOVER_MS),
  );
}
