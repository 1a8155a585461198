/** What is typed but not sent, for each chat. It is kept by the page, since typing starts before Python does. */

import type { Attachment } from "../generated/protocol";
import { Cell } from "./cell";
import { keep, recall } from "./preferences";

export interface Draft {
  text: string;
  attachments: Attachment[];
}

type Chat = string | null;

const drafts = new Map<Chat, Cell<Draft>>();
const keys = (chat: Chat) => ({ text: `draft.${chat ?? ""}`, attachments: `files.${chat ?? ""}` });

export function draftOf(chat: Chat): Cell<Draft> {
  let draft = drafts.get(chat);
  if (!draft) {
    const { text, attachments } = keys(chat);
    draft = new Cell({ text: recall(text) ?? "", attachments: JSON.parse(recall(attachments) ?? "[]") });
    drafts.set(chat, draft);
  }
  return draft;
}

export function changeDraft(chat: Chat, { text, attachments }: Partial<Draft>): void {
  const old = draftOf(chat).value;
  draftOf(chat).set({ text: text ?? old.text, attachments: attachments ?? old.attachments });
  if (text !== undefined) keep(keys(chat).text, text);
  if (attachments) keep(keys(chat).attachments, attachments.length ? JSON.stringify(attachments) : "");
}

/** Takes what was `sent` out of a draft. What was typed meanwhile stays, in the chat that the message went `to`. */
export function settleDraft(from: Chat, sent: Draft, to: string): void {
  const { text, attachments } = draftOf(from).value;
  changeDraft(from, { text: "", attachments: [] });
  changeDraft(to, {
    text: text.startsWith(sent.text) ? text.slice(sent.text.length) : text,
    attachments: attachments.filter((file) => !sent.attachments.includes(file)),
  });
}

/** Takes a deleted chat's draft off the disk. It stays in memory, for an undo. */
export function forgetDraft(chat: string): void {
  draftOf(chat);
  for (const key of Object.values(keys(chat))) keep(key, "");
}
