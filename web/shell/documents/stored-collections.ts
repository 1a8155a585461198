/** Named sets of stored documents, for use in any chat. A document stays for as long as one of them has it. */

import { keep, recallJson } from "../preferences";

export interface Collection {
  name: string;
  documents: string[];
}

const KEY = "collections";

export const storedCollections = (): Collection[] => recallJson<{ named?: Collection[] }>(KEY)?.named ?? [];

/** Replaces the collection of that name, or with no `documents` removes it. Returns whether that worked. */
export function storeCollection(name: string, documents?: string[]): boolean {
  const others = storedCollections().filter((each) => each.name !== name);
  const named = documents ? [...others, { name, documents }] : others;
  return keep(KEY, named.length ? JSON.stringify({ version: 1, named }) : "");
}
