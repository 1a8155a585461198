/** What the page asks of the worker, and what it does with answers besides showing them. */

import type { Attachment, ChatExport, ChatFile } from "../generated/protocol";
import { busy, on, onAny, onRestart, send } from "./connection";
import { changeDraft, type Draft, draftOf, forgetDraft, settleDraft } from "./drafts";
import { dispatch, state } from "./state";

export const PAGE_OF_CHATS = 50;

let listed = { query: "", limit: PAGE_OF_CHATS };
/** The message that the worker has not yet taken or refused. Only the composer has a draft. */
let sending: { chat: string | null; draft: Draft | null } | null = null;
const uploads: string[] = [];

export const linkTo = (chat: string | null): string => (chat === null ? "#/" : `#/chat/${chat}`);

export function goTo(chat: string | null): void {
  if (chat !== state.value.chat) history.pushState(null, "", linkTo(chat));
  followAddress();
}

function followAddress(): void {
  const chat = /^#\/chat\/([\w-]+)$/.exec(location.hash)?.[1];
  dispatch({ status: "navigated", chat: chat ?? null });
  send({ type: "chat_open", data: { chat } });
}

export function listChats(change: Partial<typeof listed> = {}): void {
  listed = { ...listed, ...change };
  send({ type: "chat_list", data: listed });
}

function outgoing(draft: Draft) {
  return { ...draft, chat: state.value.chat ?? undefined, settings: state.value.newSettings };
}

function submit(message: Draft, draft: Draft | null, replaces?: number): void {
  if (sending) return;
  sending = { chat: state.value.chat, draft };
  dispatch({ status: "set", change: { refusal: null } });
  send({ type: "chat_send", data: { ...outgoing(message), replaces } });
}

export function sendDraft(): void {
  const draft = draftOf(state.value.chat).value;
  submit(draft, draft);
}

export function sendText(text: string): void {
  submit({ text, attachments: [] }, null);
}

export function sendEdit(replaces: number, text: string, attachments: Attachment[]): void {
  submit({ text, attachments }, null, replaces);
}

export function measureDraft(): void {
  send({ type: "chat_measure", data: outgoing(draftOf(state.value.chat).value) });
}

export function restoreChat(chat: string): void {
  dispatch({ status: "set", change: { toast: null } });
  send({ type: "chat_restore", data: { chat } });
  changeDraft(chat, draftOf(chat).value);
  goTo(chat);
}

export function exportChats(format: ChatExport["data"]["format"], chat?: string): void {
  send({ type: "chat_export", data: { format, chat } });
}

export function importChats(file: File): void {
  const url = URL.createObjectURL(file);
  uploads.push(url);
  dispatch({ status: "set", change: { toast: { kind: "importing" } } });
  send({ type: "chat_import", data: { url } });
}

function endImport(): void {
  URL.revokeObjectURL(uploads.shift() ?? "");
}

function download({ name, mediaType, text }: ChatFile): void {
  const href = URL.createObjectURL(new Blob([text], { type: `${mediaType};charset=utf-8` }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  // Some browsers read the file only once the user has said where to put it.
  setTimeout(() => URL.revokeObjectURL(href), 600_000);
}

function greetWorker(): void {
  sending = null;
  followAddress();
  listChats();
}

export function connect(): void {
  onAny(dispatch);
  on("chat_activity", ({ running, queued, unsaved }) =>
    busy.set(running.length + queued.length + unsaved.length > 0),
  );
  on("chat_accepted", ({ chat }) => {
    if (sending?.draft) settleDraft(sending.chat, sending.draft, chat);
    if (sending?.chat === null && state.value.chat === null) goTo(chat);
    sending = null;
  });
  on("chat_deleted", ({ chat }) => {
    forgetDraft(chat);
    if (chat === state.value.chat) goTo(null);
  });
  on("chat_imported", ({ chat }) => {
    endImport();
    goTo(chat);
  });
  on("chat_file", download);
  on("error", ({ command }) => {
    if (command === "chat_send") sending = null;
    if (command === "chat_import") endImport();
  });
  onRestart(greetWorker);

  addEventListener("hashchange", followAddress);
  document.addEventListener("visibilitychange", () => document.hidden && send({ type: "chat_flush" }));
  addEventListener("pagehide", () => send({ type: "chat_flush" }));
  addEventListener(
    "beforeunload",
    (event) => state.value.activity.unsaved.length > 0 && event.preventDefault(),
  );
  greetWorker();
}
