/** The user's corrections to recognised text. They make a new document, since other chats may cite the old one. */

import { batch } from "@preact/signals";
import type { Document, Section } from "../../generated/protocol";
import { get, put } from "../../worker/documents";
import { correcting, reviewing } from "../chat/attachments";
import type { Draft } from "../drafts/draft";

/** Storing copies the picture, so it waits for a pause in the typing. */
const PAUSE_MS = 400;

export async function load(id: string): Promise<Document | null> {
  const stored = await get(id);
  return stored ? JSON.parse(await stored.json.text()) : null;
}

/** A word that the change touches is no longer doubtful, and those after it move with the text. */
export function edited(section: Section, text: string): Section {
  const [before, after] = [[...section.text], [...text]];
  const shortest = Math.min(before.length, after.length);
  let [start, kept] = [0, 0];
  while (start < shortest && before[start] === after[start]) start++;
  while (start + kept < shortest && before.at(-1 - kept) === after.at(-1 - kept)) kept++;
  const shift = after.length - before.length;
  const doubtful = section.doubtful?.flatMap(([from, to]) =>
    to < start ? [[from, to]] : from > before.length - kept ? [[from + shift, to + shift]] : [],
  );
  return { ...section, text, doubtful };
}

/** Stores the corrections to one of a draft's files. The draft is not sent while any is waiting. */
export class Corrections {
  #waiting?: Document;
  #timer?: ReturnType<typeof setTimeout>;
  #last = Promise.resolve();

  constructor(
    private readonly draft: Draft,
    /** Of the document that the draft holds now. */
    public id: string,
    private readonly onStored: (stored: boolean) => void,
  ) {}

  change(document: Document): void {
    if (!this.#waiting) correcting.value = [...correcting.value, this.draft];
    this.#waiting = document;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(this.flush, PAUSE_MS);
  }

  readonly flush = (): void => {
    const document = this.#waiting;
    this.#waiting = undefined;
    if (!document) return;
    this.#last = this.#last.then(async () => {
      const stored = await this.#store(document).then(
        () => true,
        () => false,
      );
      batch(() => {
        if (!stored) this.draft.queued.value = null;
        correcting.value = correcting.value.toSpliced(correcting.value.indexOf(this.draft), 1);
      });
      this.onStored(stored);
    });
  };

  async #store({ sections, ...document }: Document): Promise<void> {
    const { draft, id: old } = this;
    const stored = await get(old);
    if (!stored) throw new Error("It is no longer stored");
    const id = crypto.getRandomValues(new Uint32Array(4)).join("-");
    const text = sections.map((section) => section.text).join("\f");
    const unread = text.split("[not read: ").length - 1 || undefined;
    const attachment = { ...stored.attachment, document: id, unread };
    await put({
      attachment,
      json: new Blob([JSON.stringify({ ...document, id, sections })]),
      files: stored.files.map(([name, blob]) => [
        name,
        name === `${document.name}.txt` ? new Blob([text]) : blob,
      ]),
    });
    this.id = id;
    batch(() => {
      const queued = draft.queued.value;
      draft.change({
        attachments: draft.attachments.value.map((each) => (each.document === old ? attachment : each)),
      });
      draft.queued.value = queued;
      if (reviewing.value?.id === old) reviewing.value = { ...reviewing.value, id };
    });
  }
}
