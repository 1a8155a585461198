/** Removes what nothing holds: documents that no chat, draft or collection has, and the drafts of chats that are gone. */

import { ids, remove } from "../../worker/documents";
import { lockOf } from "../../worker/holds";
import { heads } from "../../worker/host/chats";
import { chatsWithDrafts, documentsInDrafts, eraseDrafts } from "../drafts/slot";
import { chatInView } from "../state";
import { storedCollections } from "./stored-collections";

/** A hold may end unannounced, with its tab, so what is kept by a hold alone is looked at again this often. */
const AGAIN_MS = 2000;
let again = 0;
let last: Promise<unknown> = Promise.resolve();

const storedHeads = async (): Promise<{ id: string; documents?: string[] }[]> => JSON.parse(await heads());

/** It goes by what is stored and by holds, never by what has happened, so it is right after any crash. */
export function sweep(): Promise<unknown> {
  last = last.then(sweepDrafts).then(sweepDocuments).catch(console.error);
  return last;
}

async function sweepDrafts(): Promise<void> {
  // In this order, a chat that is being stored is seen either by its lock or by its head.
  const chats = chatsWithDrafts();
  if (!chats.length) return;
  const locks = new Set((await navigator.locks.query()).held?.map(({ name }) => name));
  const stored = new Set((await storedHeads()).map(({ id }) => id));
  for (const chat of chats) {
    const inUse = chat === chatInView.value || locks.has(`tabthink-chat:${chat}`) || locks.has(lockOf(chat));
    if (!inUse && !stored.has(chat)) eraseDrafts(chat);
  }
}

async function unnamed(documents: string[]): Promise<string[]> {
  if (!documents.length) return [];
  const named = new Set([
    ...(await storedHeads()).flatMap((head) => head.documents ?? []),
    ...documentsInDrafts(),
    ...storedCollections().flatMap((collection) => collection.documents),
  ]);
  return documents.filter((id) => !named.has(id));
}

async function sweepDocuments(): Promise<void> {
  clearTimeout(again);
  const candidates = await unnamed(await ids());
  const releases = await Promise.all(candidates.map(exclusively));
  try {
    // A chat may have come to name one before its hold ended. Now none can.
    await Promise.all((await unnamed(candidates.filter((_, at) => releases[at]))).map(remove));
  } finally {
    for (const release of releases) release?.();
  }
  if (releases.includes(undefined)) again = window.setTimeout(sweep, AGAIN_MS);
}

/** Keeps everyone from taking a hold on a document. Gives the release, or nothing if someone has one. */
function exclusively(id: string): Promise<(() => void) | undefined> {
  return new Promise((resolve) =>
    navigator.locks.request(lockOf(id), { ifAvailable: true }, (granted) =>
      granted ? new Promise<void>((release) => resolve(() => release())) : resolve(undefined),
    ),
  );
}
