/** Deleting, exporting and importing chats; and the page's start. */

import type { ChatExport, ChatFile } from "../generated/protocol";
import { hold } from "../worker/holds";
import { readings } from "./chat/attachments";
import { ask, on, onAny, onRestart, send } from "./connection";
import { draftOf, drafts, followDrafts } from "./drafts/draft";
import { sweep } from "./drafts/holding";
import { documentsInDrafts } from "./drafts/slot";
import { failureOf } from "./errors/wording";
import { followAddress, goTo, listChats, search } from "./navigation";
import { erasing } from "./privacy/state";
import { exportedPresets, importPresets } from "./settings/presets";
import { activity, chatInView, receive } from "./state";
import { dismissToasts, showToast, type Toast } from "./toasts";

/** Their refusals are shown above the message box. */
const REQUESTS_FOR_REPLIES = ["chat_send", "chat_regenerate", "chat_continue"];

export async function deleteChat(chat: string, byKeyboard: boolean): Promise<void> {
  const draft = draftOf(chat);
  // Deleting ends the chat's reply, which a queued message would take as its turn.
  draft.queued.value = null;
  const documents = [...draft.documents, ...documentsInDrafts(chat)];
  const answer = await ask({ type: "chat_delete", data: { chat, documents } }, "chat_deleted");
  if (answer.status !== "chat_deleted") return;
  draft.erase();
  showToast({ kind: "deleted", chat, title: answer.title, byKeyboard });
  if (chat === chatInView.value) goTo(null);
  void sweep();
}

/** Resolves once no tab is writing in the chat, which includes that tab being closed. */
const unlocked = (chat: string): Promise<void> => navigator.locks.request(`tabthink-chat:${chat}`, () => {});

/** If another tab is writing in the chat, this waits for that to end, unless it is called off. */
export async function renameChat(chat: string, title: string, signal: AbortSignal): Promise<void> {
  while (!signal.aborted) {
    const answer = await ask({ type: "chat_change", data: { chat, title } });
    if (answer.status !== "error" || answer.code !== "chat_locked") return;
    await unlocked(chat);
  }
}

export async function restoreChat(chat: string): Promise<void> {
  dismissToasts((toast) => toast.kind === "deleted" && toast.chat === chat);
  // Its drafts are back before it is, and must not be swept away meanwhile.
  const release = await hold(chat);
  const restored = ask({ type: "chat_restore", data: { chat } });
  draftOf(chat).restore();
  goTo(chat);
  await restored.finally(release);
}

/** Presets go only with all chats, since one chat's file is often for someone else. */
export function exportChats(format: ChatExport["data"]["format"], chat?: string): void {
  send({
    type: "chat_export",
    data: { format, chat, presets: chat ? undefined : exportedPresets(), inParts: true },
  });
}

export async function importChats(file: File): Promise<void> {
  const url = URL.createObjectURL(file);
  showToast({ kind: "importing" });
  await ask({ type: "chat_import", data: { url } });
  URL.revokeObjectURL(url);
  // An import that failed may have stored documents first.
  void sweep();
}

/** Of the export that is on its way. */
let parts: Blob[] = [];

function download({ name, mediaType, text, skipped, more }: ChatFile): void {
  parts.push(new Blob([text]));
  if (more) return;
  if (skipped?.length) showToast({ kind: "exported", skipped });
  const href = URL.createObjectURL(new Blob(parts.splice(0), { type: `${mediaType};charset=utf-8` }));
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

/** A tab that was closed or killed, and a reading that was cancelled, may each leave a document behind. */
function sweepWhenLeftoversMayBe(): void {
  const stop = on("chat_listing", () => {
    stop();
    void sweep();
    document.addEventListener("visibilitychange", () => document.hidden || sweep());
  });
  let reading = false;
  readings.subscribe(({ length }) => {
    if (reading && !length) void sweep();
    reading = length > 0;
  });
}

export function connect(): void {
  onAny(receive);
  on("chat_imported", (outcome) => {
    dismissToasts((toast) => toast.kind === "deleted" && toast.chat === outcome.chat);
    showToast({ kind: "imported", outcome, ...importPresets(outcome.presets) });
    search("");
    if (outcome.chat) goTo(outcome.chat);
  });
  on("chat_file", download);
  on("error", (error) => {
    const { code, command = "" } = error;
    if (code === "worker_crashed" || command === "chat_export") parts = [];
    // Deleted chats were in the memory of the worker.
    if (code === "worker_crashed") dismissToasts(({ kind }) => kind === "deleted");
    else if (!command.startsWith("chat_") || REQUESTS_FOR_REPLIES.includes(command)) return;
    const failure = failureOf(error);
    showToast({ kind: "failed", failure, command });
    if (code === "chat_locked") {
      const isThis = (toast: Toast) => toast.kind === "failed" && toast.failure === failure;
      void unlocked(String(error.params?.chat)).then(() => dismissToasts(isThis));
    }
  });
  onRestart(greetWorker);

  addEventListener("hashchange", followAddress);
  followDrafts();
  sweepWhenLeftoversMayBe();
  document.addEventListener("visibilitychange", () => document.hidden && send({ type: "chat_flush" }));
  addEventListener("pagehide", () => send({ type: "chat_flush" }));
  addEventListener("beforeunload", (event) => !erasing.value && wouldLoseText() && event.preventDefault());
  greetWorker();
}
