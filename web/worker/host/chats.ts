// The chats' database. Values cross to Python as JSON text.
import { type DBSchema, type IDBPDatabase, openDB } from "idb";
import { excerptOf, searchFiles } from "./search";

interface Schema extends DBSchema {
  heads: { key: string; value: { id: string; documents?: string[] } };
  messages: { key: [string, number]; value: { chat: string; id: number } };
  texts: { key: string; value: { id: string; text: string } };
}

interface ChatRecord {
  head: { id: string };
  messages: { id: number }[];
  text: string | null;
}

const STORES = ["heads", "messages", "texts"] as const;
const TEXTS_KEPT_MS = 30_000;

let opened: Promise<IDBPDatabase<Schema>> | undefined;
/** All texts, read once for the many searches that typing a query makes. */
let texts: Promise<{ id: string; text: string; lower: string }[]> | undefined;

/** Must follow any tab's change of a chat's text. */
export function forgetTexts(): void {
  texts = undefined;
}

function database(): Promise<IDBPDatabase<Schema>> {
  const forget = () => {
    opened = undefined;
  };
  opened ??= openDB<Schema>("tabthink-chats", 1, {
    upgrade(made) {
      made.createObjectStore("heads", { keyPath: "id" });
      made.createObjectStore("messages", { keyPath: ["chat", "id"] });
      made.createObjectStore("texts", { keyPath: "id" });
    },
    // Another tab wants to upgrade or delete the database, and would wait for ever.
    blocking(_, __, event) {
      (event.target as IDBDatabase).close();
      forget();
    },
    terminated: forget,
  });
  opened.catch(forget);
  return opened;
}

const messagesOf = (chat: string) => IDBKeyRange.bound([chat, 0], [chat, Number.POSITIVE_INFINITY]);

export async function heads(): Promise<string> {
  return JSON.stringify(await (await database()).getAll("heads"));
}

export async function read(chat: string): Promise<string> {
  const transaction = (await database()).transaction(["heads", "messages"]);
  const [head, messages] = await Promise.all([
    transaction.objectStore("heads").get(chat),
    transaction.objectStore("messages").getAll(messagesOf(chat)),
    transaction.done,
  ]);
  return JSON.stringify(head ? { head, messages, text: null } : null);
}

export async function write(records: string): Promise<void> {
  const transaction = (await database()).transaction(STORES, "readwrite");
  const requests: Promise<unknown>[] = [];
  for (const { head, messages, text } of JSON.parse(records) as ChatRecord[]) {
    requests.push(transaction.objectStore("heads").put(head));
    for (const message of messages) {
      requests.push(transaction.objectStore("messages").put({ ...message, chat: head.id }));
    }
    if (text !== null) requests.push(transaction.objectStore("texts").put({ id: head.id, text }));
  }
  transaction.commit();
  forgetTexts();
  await Promise.all([...requests, transaction.done]);
}

export async function remove(chat: string): Promise<void> {
  const transaction = (await database()).transaction(STORES, "readwrite");
  forgetTexts();
  await Promise.all([
    transaction.objectStore("heads").delete(chat),
    transaction.objectStore("messages").delete(messagesOf(chat)),
    transaction.objectStore("texts").delete(chat),
    transaction.done,
  ]);
}

async function readTexts() {
  setTimeout(forgetTexts, TEXTS_KEPT_MS);
  const stored = await (await database()).getAll("texts");
  return stored.map((each) => ({ ...each, lower: each.text.toLowerCase() }));
}

export function prepareSearch(): void {
  texts ??= readTexts();
  texts.catch(forgetTexts);
}

/** Scans here, so that the text of all chats never enters Python's heap. */
export async function search(json: string): Promise<string> {
  const terms: string[] = JSON.parse(json);
  const found: [string, string][] = [];
  prepareSearch();
  for (const { id, text, lower } of (await texts) ?? []) {
    if (!terms.every((term) => lower.includes(term))) continue;
    // The first line is the title, which is shown anyway.
    const at = Math.max(...terms.map((term) => lower.indexOf(term, lower.indexOf("\n"))));
    found.push([id, excerptOf(text, at)]);
  }
  const said = new Set(found.map(([id]) => id));
  const others = (await (await database()).getAll("heads")).filter(({ id }) => !said.has(id));
  const inFiles = await searchFiles([...new Set(others.flatMap((head) => head.documents ?? []))], terms);
  for (const { id, documents = [] } of others) {
    const excerpt = documents.map((document) => inFiles.get(document)).find(Boolean);
    if (excerpt) found.push([id, excerpt]);
  }
  return JSON.stringify(Object.fromEntries(found));
}
