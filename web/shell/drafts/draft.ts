/** What is typed but not sent, for each chat. It is kept by the page, since typing starts before Python does. */

import { batch, computed, effect, signal, untracked } from "@preact/signals";
import type { Attachment, ChatFailure, ChatSettings } from "../../generated/protocol";
import { keep, PREFIX } from "../preferences";
import { chatInView, head } from "../state";
import { Holds } from "./holding";
import { type Part, Slot } from "./slot";

/** Why a file could not be attached. */
export type Problem = string | ChatFailure;

export interface Message {
  text: string;
  attachments: Attachment[];
}

/** Changes go through the methods, which store them. */
export class Draft {
  readonly text = signal("");
  readonly attachments = signal<Attachment[]>([]);
  /** The new text of each question that is being edited, by its id. */
  readonly edits = signal<Record<number, string>>({});
  /** Of a new chat, if they are not the default ones. */
  readonly settings = signal<ChatSettings | undefined>(undefined);
  readonly blank = computed(() => !this.text.value.trim() && !this.attachments.value.length);

  /** Set while the message waits to be sent, under `parent`. A change to it, or a reload, ends the wait. */
  readonly queued = signal<{ parent?: number } | null>(null);
  /** The worker has not yet taken or refused this chat's last request for a reply. */
  readonly asking = signal(false);
  /** Why it was refused. */
  readonly refusal = signal<ChatFailure | null>(null);

  /** Why files could not be attached to it. */
  readonly fileProblems = signal<Problem[]>([]);
  /** The documents of the chat that its next questions leave out. */
  readonly unticked = signal<string[]>([]);

  /** What the browser's storage had no room for, and a reload would lose. */
  readonly unkept = signal<"files" | "text" | null>(null);
  /** The names of the files that a reload did lose. */
  readonly lostFiles = signal<string[]>([]);

  readonly #chat: string | null;
  readonly #slot: Slot;
  /** Its chat was deleted, here or in another tab. The draft is then only in memory, until the chat is back. */
  readonly #orphaned = signal(false);
  #unerase?: () => void;

  constructor(chat: string | null) {
    this.#chat = chat;
    this.#slot = new Slot(chat ?? "");
    const files = this.#parse<Partial<Attachment>[]>("files") ?? [];
    this.text.value = this.#slot.read("draft");
    this.attachments.value = files.filter((file): file is Attachment => file.text !== undefined);
    this.lostFiles.value = files.flatMap(({ name = "", text }) => (text === undefined ? name : []));
    this.edits.value = this.#parse("edits") ?? {};
    this.settings.value = this.#parse("settings");

    const holds = new Holds();
    // While a deleted chat is in view, its draft can still be moved to a new one.
    effect(() => holds.set(this.#orphaned.value && chatInView.value !== chat ? [] : this.documents));
    // A browser that is killed may come back with a draft that is older than the removal of its files.
    holds.missing().then((ids) => ids.length && this.#lose(ids), console.error);
  }

  get documents(): string[] {
    return this.attachments.value.flatMap((file) => file.document ?? []);
  }

  get message(): Message {
    return { text: this.text.value, attachments: this.attachments.value };
  }

  change({ text = this.text.value, attachments = this.attachments.value }: Partial<Message>): void {
    batch(() => {
      const filesChanged = attachments !== this.attachments.value;
      this.text.value = text;
      this.attachments.value = attachments;
      this.queued.value = this.refusal.value = null;
      if (filesChanged) this.lostFiles.value = [];
      this.#store(filesChanged);
    });
  }

  /** With no `text`, ends the editing of that question. */
  edit(message: number, text?: string): void {
    const { [message]: _, ...others } = this.edits.value;
    this.edits.value = text === undefined ? others : { ...others, [message]: text };
    this.refusal.value = null;
    this.#store(false);
  }

  configure(settings: ChatSettings | undefined): void {
    this.settings.value = settings;
    this.refusal.value = null;
    this.#store(false);
  }

  /** Takes a deleted chat's draft off the disk. It stays in memory, and `restore` brings it back. */
  erase(): void {
    tellOtherTabs("deleted", this.#chat);
    this.#unerase = this.#slot.erase();
    this.setOrphaned(true);
  }

  restore(): void {
    this.#unerase?.();
    this.setOrphaned(false);
    tellOtherTabs("restored", this.#chat);
  }

  setOrphaned(orphaned: boolean): void {
    this.#orphaned.value = orphaned;
    if (orphaned) this.unkept.value = null;
    else this.#store(true);
  }

  /** Stores the draft again if another tab has written over it. */
  defend(): void {
    if (!this.#orphaned.value && this.#slot.giveWay()) this.#store(true);
  }

  #lose(ids: string[]): void {
    const files = this.attachments.value;
    const lost = files.filter(({ document }) => document && ids.includes(document));
    this.change({ attachments: files.filter((file) => !lost.includes(file)) });
    this.lostFiles.value = lost.map(({ name }) => name);
  }

  #store(withFiles: boolean): void {
    if (this.#orphaned.value) {
      // An import can bring the chat back too.
      if (head.value?.id === this.#chat) this.setOrphaned(false);
      return;
    }
    const slot = this.#slot;
    const json = (value: object = {}) => (Object.keys(value).length ? JSON.stringify(value) : "");
    const storeTyped = () =>
      [
        slot.write("draft", this.text.value),
        slot.write("edits", json(this.edits.value)),
        slot.write("settings", json(this.settings.value)),
      ].every(Boolean);
    const files = this.attachments.value;
    let filesKept = this.unkept.value === null || !files.length;
    if (slot.giveWay() || withFiles) filesKept = slot.write("files", json(files));
    if (filesKept && storeTyped()) {
      this.unkept.value = null;
      return;
    }
    // Files can be attached again, so they make room for what was typed. Their names stay, to tell of the loss.
    if (!slot.write("files", json(files.map(({ name }) => ({ name }))))) slot.write("files", "");
    this.unkept.value = storeTyped() ? (files.length ? "files" : null) : "text";
  }

  #parse<T>(part: Part): T | undefined {
    try {
      return JSON.parse(this.#slot.read(part));
    } catch {
      return undefined;
    }
  }
}

export const drafts = new Map<string | null, Draft>();

export function draftOf(chat: string | null): Draft {
  const draft = drafts.get(chat) ?? untracked(() => new Draft(chat));
  drafts.set(chat, draft);
  return draft;
}

/** By way of the storage itself, so that they hear of it in order with the changes to the chat's slots. */
function tellOtherTabs(news: "deleted" | "restored", chat: string | null): void {
  keep(news, chat ?? "");
  keep(news, "");
}

/** Follows what other tabs do to the stored drafts. */
export function followDrafts(): void {
  window.addEventListener("storage", ({ key, newValue: chat }) => {
    if (chat && key === `${PREFIX}deleted`) drafts.get(chat)?.setOrphaned(true);
    if (chat && key === `${PREFIX}restored`) drafts.get(chat)?.setOrphaned(false);
    for (const draft of drafts.values()) draft.defend();
  });
}
