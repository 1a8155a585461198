/** A stored document goes when the last chat or draft that holds it does. */

import { get, put, remove, type Stored } from "../../worker/documents";
import { heads } from "../../worker/host/chats";
import { drafts } from "../drafts/draft";
import { keptKeys, recall } from "../preferences";
import { activity } from "../state";

/** What went with each deleted chat, in memory for Undo. */
const removed = new Map<string, Stored[]>();
let last: Promise<unknown> = Promise.resolve();

function inOrder(work: () => Promise<void>): void {
  last = last.then(work).catch(console.error);
}

/** Removes those of `documents` that nothing holds. `chat` is the deleted chat that held them. */
export function release(documents: string[], chat?: string): void {
  inOrder(async () => {
    const stored: { documents?: string[] }[] = JSON.parse(await heads());
    const open = [...drafts].flatMap(([id, draft]) =>
      removed.has(id ?? "") || id === chat ? [] : draft.attachments.value,
    );
    const held = new Set([
      ...stored.flatMap((head) => head.documents ?? []),
      ...open.map((file) => file.document),
    ]);
    // Those of other tabs, and of chats that this tab has not opened.
    const kept = keptKeys().flatMap((key) => (key.startsWith("files.") ? (recall(key) ?? []) : []));
    // A chat that could not be saved may hold any of them.
    const free = activity.value.unsaved.length
      ? []
      : documents.filter((id) => !held.has(id) && !kept.some((files) => files.includes(id)));
    if (chat) {
      // Those that stay are remembered too: their other chat may go before this one is brought back.
      const found = await Promise.all(documents.map(get));
      removed.set(chat, await Promise.all(found.flatMap((each) => (each ? inMemory(each) : []))));
    }
    await Promise.all(free.map(remove));
  });
}

export function restore(chat: string): void {
  inOrder(async () => {
    await Promise.all((removed.get(chat) ?? []).map(put));
    removed.delete(chat);
  });
}

/** A blob from the database may not outlive its record. */
async function inMemory({ attachment, json, files }: Stored): Promise<Stored> {
  const copy = async (blob: Blob) => new Blob([await blob.arrayBuffer()]);
  const copies = files.map(async ([name, blob]): Promise<[string, Blob]> => [name, await copy(blob)]);
  return { attachment, json: await copy(json), files: await Promise.all(copies) };
}
