/** Deleting, exporting and importing chats; and the page's start. */

import type { ChatExport, ChatFile } from "../generated/protocol";
import { documents } from "./chat/attachments";
import { ask, on, onAny, onRestart, send } from "./connection";
import { draftOf, drafts } from "./drafts/draft";
import { failureOf } from "./errors/wording";
import { followAddress, goTo, listChats, search } from "./navigation";
import { exportedPresets, importPresets } from "./settings/presets";
import { activity, chatInView, receive } from "./state";
import { dismissToasts, showToast } from "./toasts";

/** Their refusals are shown above the message box. */
const REQUESTS_FOR_REPLIES = ["chat_send", "chat_regenerate", "chat_continue"];

/** The deleted chats that had documents, which Undo must bring back too. */
const heldDocuments = new Set<string>();

export async function deleteChat(chat: string, byKeyboard: boolean): Promise<void> {
  // Deleting ends the chat's reply, which a queued message would take as its turn.
  draftOf(chat).queued.value = null;
  const answer = await ask({ type: "chat_delete", data: { chat } }, "chat_deleted");
  if (answer.status !== "chat_deleted") return;
  draftOf(chat).erase();
  const held = [
    ...(answer.documents ?? []),
    ...draftOf(chat).attachments.value.flatMap((file) => file.document ?? []),
  ];
  if (held.length) {
    heldDocuments.add(chat);
    documents().then(({ release }) => release(held, chat));
  }
  showToast({ kind: "deleted", chat, title: answer.title, byKeyboard });
  if (chat === chatInView.value) goTo(null);
}

export function restoreChat(chat: string): void {
  dismissToasts((toast) => toast.kind === "deleted" && toast.chat === chat);
  send({ type: "chat_restore", data: { chat } });
  draftOf(chat).restore();
  if (heldDocuments.delete(chat)) documents().then(({ restore }) => restore(chat));
  goTo(chat);
}

/** Presets go only with all chats, since one chat's file is often for someone else. */
export function exportChats(format: ChatExport["data"]["format"], chat?: string): void {
  send({ type: "chat_export", data: { format, chat, presets: chat ? undefined : exportedPresets() } });
}

export async function importChats(file: File): Promise<void> {
  const url = URL.createObjectURL(file);
  showToast({ kind: "importing" });
  await ask({ type: "chat_import", data: { url } });
  URL.revokeObjectURL(url);
}

function download({ name, mediaType, text, skipped }: ChatFile): void {
  if (skipped?.length) showToast({ kind: "exported", skipped });
  const href = URL.createObjectURL(new Blob([text], { type: `${mediaType};charset=utf-8` }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  // Some browsers read the file only once the user has said where to put it.
  setTimeout(() => URL.revokeObjectURL(href), 600_000);
}

function greetWorker(): void {
  followAddress();
  listChats();
}

function wouldLoseText(): boolean {
  return activity.value.unsaved.length > 0 || [...drafts.values()].some((draft) => draft.unkept.value);
}

export function connect(): void {
  onAny(receive);
  on("chat_imported", (outcome) => {
    dismissToasts((toast) => toast.kind === "deleted" && toast.chat === outcome.chat);
    showToast({ kind: "imported", outcome, ...importPresets(outcome.presets) });
    search("");
    goTo(outcome.chat);
  });
  on("chat_file", download);
  on("error", (error) => {
    const { code, command = "" } = error;
    // Deleted chats were in the memory of the worker.
    if (code === "worker_crashed") dismissToasts(({ kind }) => kind === "deleted");
    else if (!command.startsWith("chat_") || REQUESTS_FOR_REPLIES.includes(command)) return;
    showToast({ kind: "failed", failure: failureOf(error), command });
  });
  onRestart(greetWorker);

  addEventListener("hashchange", followAddress);
  addEventListener("storage", () => {
    for (const draft of drafts.values()) draft.defend();
  });
  document.addEventListener("visibilitychange", () => document.hidden && send({ type: "chat_flush" }));
  addEventListener("pagehide", () => send({ type: "chat_flush" }));
  addEventListener("beforeunload", (event) => wouldLoseText() && event.preventDefault());
  greetWorker();
}
