/** What the worker has told the page of chats. */

import { batch, computed, signal } from "@preact/signals";
import type {
  ChatActivity,
  ChatDelta,
  ChatListing,
  ChatMessage,
  ChatSnapshot,
  ChatUsage,
  Event,
} from "../generated/protocol";

const IDLE: ChatActivity = { status: "chat_activity", running: [], queued: [], unsaved: [] };

/** Null is a new chat, which is stored with its first message. */
export const chatInView = signal<string | null>(null);
/** Null until the worker has answered. */
export const snapshot = signal<ChatSnapshot | null>(null);
export const listing = signal<ChatListing | null>(null);
export const activity = signal(IDLE);
export const usage = signal<ChatUsage | null>(null);
/** The reply in view that ended last, for a screen reader. */
export const finished = signal<ChatMessage | null>(null);
/** The chat was deleted in another tab while it was in view here. */
export const vanished = signal(false);

// A component that reads one of these is not drawn again for each delta.
export const head = computed(() => snapshot.value?.head);
export const firstKept = computed(() => usage.value?.firstKept);
/** The address names a chat that is not stored. */
export const missing = computed(() => snapshot.value !== null && !snapshot.value.head);
/** Another tab is writing a reply in the chat in view. */
export const elsewhere = computed(() => snapshot.value?.elsewhere === true);
/** This tab has a reply running or queued in the chat in view. */
export const writing = computed(() => writesIn(chatInView.value));
/** The chats in which this tab has a reply running or queued. */
export const replying = computed(() => [...activity.value.running, ...activity.value.queued]);
/** Closing this tab now would lose something. */
export const busy = computed(() => replying.value.length + activity.value.unsaved.length > 0);

export function writesIn(chat: string | null): boolean {
  return chat !== null && replying.value.includes(chat);
}

export function unfinished(message: ChatMessage | undefined): boolean {
  return message?.state === "running" || message?.state === "queued";
}

export function putInView(chat: string | null): void {
  if (chat === chatInView.value) return;
  batch(() => {
    chatInView.value = chat;
    snapshot.value = usage.value = finished.value = null;
    vanished.value = false;
  });
}

export function receive(event: Event): void {
  const old = snapshot.value;
  switch (event.status) {
    case "chat_snapshot":
      if (event.chat !== chatInView.value) return;
      vanished.value = !event.head && (vanished.value || Boolean(old?.head));
      finished.value = ended(old, event) ?? finished.value;
      snapshot.value = sharing(old, event);
      return;
    case "chat_delta":
      if (old?.chat === event.chat) snapshot.value = grown(old, event);
      return;
    case "chat_listing":
      listing.value = event;
      return;
    case "chat_activity":
      activity.value = event;
      return;
    case "chat_usage":
      if ((event.chat ?? null) === chatInView.value) usage.value = event;
      return;
    case "error":
      if (event.code === "worker_crashed") activity.value = IDLE;
  }
}

function ended(old: ChatSnapshot | null, next: ChatSnapshot): ChatMessage | undefined {
  const [before, after] = [old?.steps.at(-1)?.message, next.steps.at(-1)?.message];
  return before?.id === after?.id && unfinished(before) && !unfinished(after) ? after : undefined;
}

/** Keeps the steps that did not change as the same objects, so that they are not drawn again. */
function sharing(old: ChatSnapshot | null, next: ChatSnapshot): ChatSnapshot {
  const known = old?.steps ?? [];
  const steps = next.steps.map((step, at) =>
    known[at] && JSON.stringify(step) === JSON.stringify(known[at]) ? known[at] : step,
  );
  return { ...next, steps };
}

/** Every other step stays the same object, and so is not drawn again. */
function grown(old: ChatSnapshot, delta: ChatDelta): ChatSnapshot {
  const steps = old.steps.map((step) => {
    const { id, reasoning = "", content } = step.message;
    if (id !== delta.message) return step;
    const text = { reasoning: reasoning + delta.reasoning, content: content + delta.content };
    return { ...step, message: { ...step.message, ...text, stats: delta.stats } };
  });
  return { ...old, steps };
}
