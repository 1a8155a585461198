/**
 * Where a chat's draft is stored. Tabs may hold different drafts for one chat, so a chat has as many slots as that
 * takes. A tab remembers its slot across a reload, and a new tab takes over the newest that holds something.
 */

import { keep, keptKeys, recall, recallJson } from "../preferences";

const PARTS = ["draft", "files", "edits", "settings"] as const;
export type Part = (typeof PARTS)[number];

/** A slot's name is the chat's id, and for any but the first, `~` and the time of its making. */
function slotsOf(chat: string): string[] {
  const pattern = new RegExp(`^(?:${PARTS.join("|")})\\.(${chat}(?:~.+)?)$`);
  return keptKeys()
    .flatMap((key) => pattern.exec(key)?.[1] ?? [])
    .sort();
}

/** The chats that have a stored draft, apart from the new one. */
export function chatsWithDrafts(): string[] {
  const pattern = new RegExp(`^(?:${PARTS.join("|")})\\.([^~]+)`);
  return [...new Set(keptKeys().flatMap((key) => pattern.exec(key)?.[1] ?? []))];
}

/** The stored documents that the drafts of a chat name, or those of all chats. */
export function documentsInDrafts(chat?: string): string[] {
  const keys = chat ? slotsOf(chat).map((slot) => `files.${slot}`) : keptKeys();
  return keys
    .flatMap((key) => (key.startsWith("files.") && recallJson<{ document?: string }[]>(key)) || [])
    .flatMap((file) => file.document ?? []);
}

const keysOf = (slot: string) => PARTS.map((part) => `${part}.${slot}`);

/** Empties all of a chat's slots, and gives the keys and values that they had. */
export function eraseDrafts(chat: string): [string, string][] {
  const entries = slotsOf(chat)
    .flatMap(keysOf)
    .map((key): [string, string] => [key, recall(key) ?? ""]);
  for (const [key] of entries) keep(key, "");
  return entries;
}

export class Slot {
  readonly #chat: string;
  #name: string;
  /** What this tab last read or wrote. */
  readonly #seen = new Map<Part, string>();

  /** `chat` is empty for a new chat. */
  constructor(chat: string) {
    this.#chat = chat;
    this.#name = recall(`slot.${chat}`, "tab")?.slice(1) ?? slotsOf(chat).at(-1) ?? chat;
    for (const part of PARTS) this.#seen.set(part, this.#stored(part));
    if (PARTS.some((part) => this.read(part))) this.#remember();
  }

  read(part: Part): string {
    return this.#seen.get(part) ?? "";
  }

  /** Returns whether that worked. */
  write(part: Part, value: string): boolean {
    if (value === this.read(part)) return true;
    this.#remember();
    if (!keep(`${part}.${this.#name}`, value)) return false;
    this.#seen.set(part, value);
    return true;
  }

  /** If another tab has written here, leaves the slot to it and takes an empty one. Returns whether it did. */
  giveWay(): boolean {
    if (PARTS.every((part) => this.#stored(part) === this.read(part))) return false;
    this.#name = `${this.#chat}~${Date.now()}-${Math.random().toString(36).slice(2, 8)}`;
    this.#seen.clear();
    this.#remember();
    return true;
  }

  /** Empties all the chat's slots. Returns the function that fills those of other tabs again. */
  erase(): () => void {
    const others = eraseDrafts(this.#chat).filter(([key]) => !keysOf(this.#name).includes(key));
    this.#seen.clear();
    return () => {
      for (const [key, value] of others) if (recall(key) === null) keep(key, value);
    };
  }

  #stored(part: Part): string {
    return recall(`${part}.${this.#name}`) ?? "";
  }

  /** After a mark, since the new chat's first slot has an empty name. */
  #remember(): void {
    keep(`slot.${this.#chat}`, `=${this.#name}`, "tab");
  }
}
