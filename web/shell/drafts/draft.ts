/** What is typed but not sent, for each chat. It is kept by the page, since typing starts before Python does. */

import { batch, computed, signal, untracked } from "@preact/signals";
import type { Attachment, ChatFailure, ChatSettings } from "../../generated/protocol";
import { type Part, Slot } from "./slot";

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

  /** What the browser's storage had no room for, and a reload would lose. */
  readonly unkept = signal<"files" | "text" | null>(null);
  /** The names of the files that a reload did lose. */
  readonly lostFiles = signal<string[]>([]);

  readonly #slot: Slot;
  #unerase?: () => void;

  constructor(chat: string | null) {
    this.#slot = new Slot(chat ?? "");
    const files = this.#parse<Partial<Attachment>[]>("files") ?? [];
    this.text.value = this.#slot.read("draft");
    this.attachments.value = files.filter((file): file is Attachment => file.text !== undefined);
    this.lostFiles.value = files.flatMap(({ name = "", text }) => (text === undefined ? name : []));
    this.edits.value = this.#parse("edits") ?? {};
    this.settings.value = this.#parse("settings");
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
    this.#unerase = this.#slot.erase();
    this.unkept.value = null;
  }

  restore(): void {
    this.#unerase?.();
    this.#store(true);
  }

  /** Stores the draft again if another tab has written over it. */
  defend(): void {
    if (this.#slot.giveWay()) this.#store(true);
  }

  #store(withFiles: boolean): void {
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
