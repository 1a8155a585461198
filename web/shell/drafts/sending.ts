/** Asking for replies. A chat has one request on its way at a time, and a draft is cleared only once it is taken. */

import { batch, computed, effect } from "@preact/signals";
import type { Attachment, ChatSend, ChatSettings, Command, ReadingChoice } from "../../generated/protocol";
import { effort } from "../attempts/effort";
import { isReading } from "../chat/attachments";
import { ask, send } from "../connection";
import { failureOf } from "../errors/wording";
import { modelReady } from "../models";
import { goTo, search } from "../navigation";
import { defaultSettings } from "../settings/presets";
import { chatInView, elsewhere, head, missing, snapshot, writesIn } from "../state";
import { showToast } from "../toasts";
import { draftOf, type Message } from "./draft";

type Chat = string | null;

const newChatSettings = computed<ChatSettings>(() => draftOf(null).settings.value ?? defaultSettings.value);

export const settingsInView = computed(() =>
  chatInView.value === null ? newChatSettings.value : head.value?.settings,
);

/** The chat in view can be asked for a reply now. */
export const canAsk = computed(
  () => modelReady.value && !writesIn(chatInView.value) && !elsewhere.value && !missing.value,
);

/** The stored documents of the chat in view and of its draft, each once. */
export function filesInView(): (Attachment & { document: string })[] {
  const sent = snapshot.value?.steps.flatMap((step) => step.message.attachments ?? []) ?? [];
  const files = [...sent, ...draftOf(chatInView.value).attachments.value];
  return [
    ...new Map(
      files.flatMap((file) =>
        file.document ? [[file.document, { ...file, document: file.document }] as const] : [],
      ),
    ).values(),
  ];
}

function outgoing(chat: Chat, message: Message): ChatSend["data"] {
  const without = draftOf(chat).unticked.value;
  const asked = { ...message, effort: effort.value, reading: without.length ? { without } : undefined };
  return chat === null ? { ...asked, settings: newChatSettings.value } : { ...asked, chat };
}

/** `onTaken` runs before the chat's next request can. */
async function request(chat: Chat, command: Command, onTaken?: (chat: string, reply?: number) => void) {
  const draft = draftOf(chat);
  if (draft.asking.value) return;
  draft.asking.value = true;
  draft.refusal.value = null;
  const answer = await ask(command, "chat_accepted");
  batch(() => {
    if (answer.status === "chat_accepted") onTaken?.(answer.chat, answer.reply);
    if (answer.status === "error") {
      draft.queued.value = null;
      // A crash has a toast of its own.
      const failure = answer.code === "worker_crashed" ? null : failureOf(answer);
      draft.refusal.value = failure;
      if (failure && chat !== chatInView.value) showToast({ kind: "unsent", failure, chat });
    }
    draft.asking.value = false;
  });
}

/** Sends the draft in view as soon as its chat can take it, whichever chat or version is in view by then. */
export function sendDraft(): void {
  const chat = chatInView.value;
  const draft = draftOf(chat);
  if (draft.blank.value || elsewhere.value || missing.value) return;
  queue(chat, head.value?.leaf);
}

function queue(chat: Chat, parent: number | undefined): void {
  const draft = draftOf(chat);
  const place = { parent };
  draft.queued.value = place;
  effect(function (this: { dispose(): void }) {
    if (draft.queued.value !== place) return this.dispose();
    if (!modelReady.value || writesIn(chat) || draft.asking.value || isReading(draft)) return;
    this.dispose();
    draft.queued.value = null;
    const sent = draft.message;
    const data = { ...outgoing(chat, sent), parent };
    void request(chat, { type: "chat_send", data }, (to, reply) => settle(chat, sent, to, reply));
  });
}

/** Takes what was `sent` out of a draft. What was typed meanwhile stays, in the chat that the message went `to`. */
function settle(from: Chat, sent: Message, to: string, reply: number | undefined): void {
  const [before, after] = [draftOf(from), draftOf(to)];
  const { text, attachments } = before.message;
  const sentAgain = before.queued.value !== null;
  before.change({ text: "", attachments: [] });
  after.change({
    text: text.startsWith(sent.text) ? text.slice(sent.text.length) : text,
    attachments: attachments.filter((file) => !sent.attachments.includes(file)),
  });
  if (sentAgain && !after.blank.value) queue(to, reply);
  if (from !== null) return;
  before.configure(undefined);
  after.unticked.value = before.unticked.value;
  before.unticked.value = [];
  search("");
  if (chatInView.value === null) goTo(to);
}

/** Sends `text` as the next message, and leaves the draft as it is. */
export function sendText(text: string): void {
  const chat = chatInView.value;
  void request(chat, { type: "chat_send", data: outgoing(chat, { text, attachments: [] }) });
}

/** Sends `text` with the draft's files, to be read as `reading` says. What is typed in the draft stays. */
export function sendAboutFiles(text: string, reading: ReadingChoice): void {
  const chat = chatInView.value;
  const { attachments } = draftOf(chat).message;
  const data = { ...outgoing(chat, { text, attachments }), reading };
  void request(chat, { type: "chat_send", data }, (to, reply) =>
    settle(chat, { text: "", attachments }, to, reply),
  );
}

export function sendEdit(
  chat: string,
  replaces: number,
  attachments: Attachment[],
  onTaken: () => void,
): void {
  const draft = draftOf(chat);
  const text = draft.edits.value[replaces];
  void request(
    chat,
    { type: "chat_send", data: { chat, text, attachments, replaces, effort: effort.value } },
    (_, reply = 0) => {
      const newest = draft.edits.value[replaces];
      draft.edit(replaces);
      // What was typed meanwhile goes on as an edit of the new version, which is the message before the reply.
      if (newest !== undefined && newest !== text) draft.edit(reply - 1, newest);
      else onTaken();
    },
  );
}

export type Asking = "chat_continue" | "chat_regenerate" | "chat_double_check";

export function askForReply(type: Asking, chat: string, message: number, reading?: ReadingChoice): void {
  const data = { chat, message, effort: effort.value, reading };
  void request(chat, { type, data });
}

export function measureDraft(): void {
  send({ type: "chat_measure", data: outgoing(chatInView.value, draftOf(chatInView.value).message) });
}
