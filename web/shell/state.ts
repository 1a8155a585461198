/** What the page shows, and the one function that changes it. The worker's events are its main input. */

import type {
  ChatActivity,
  ChatDelta,
  ChatFailure,
  ChatListing,
  ChatMessage,
  ChatSettings,
  ChatSnapshot,
  ChatUsage,
  Event,
} from "../generated/protocol";
import { Cell } from "./cell";
import { failureOf } from "./errors/wording";

export type Toast =
  | { kind: "deleted"; chat: string; title: string }
  | { kind: "importing" }
  | { kind: "imported"; added: number; known: number }
  | { kind: "failed"; failure: ChatFailure; command?: string };

export interface State {
  /** Null is a new chat, which is stored with its first message. */
  chat: string | null;
  /** Null until the worker has answered. */
  snapshot: ChatSnapshot | null;
  listing: ChatListing | null;
  activity: ChatActivity;
  usage: ChatUsage | null;
  newSettings: ChatSettings;
  /** Why the last message was not taken. */
  refusal: ChatFailure | null;
  toast: Toast | null;
  /** The reply in view that ended last, for a screen reader. */
  finished: ChatMessage | null;
}

export type Action =
  | Event
  | { status: "navigated"; chat: string | null }
  | { status: "set"; change: Partial<Pick<State, "newSettings" | "refusal" | "toast" | "finished">> };

const IDLE: ChatActivity = { status: "chat_activity", running: [], queued: [], unsaved: [] };
const DEFAULT_SETTINGS: ChatSettings = { system: "", options: {} };

export const state = new Cell<State>({
  chat: null,
  snapshot: null,
  listing: null,
  activity: IDLE,
  usage: null,
  newSettings: DEFAULT_SETTINGS,
  refusal: null,
  toast: null,
  finished: null,
});

export function dispatch(action: Action): void {
  state.set(reduce(state.value, action));
}

export function unfinished(message: ChatMessage | undefined): boolean {
  return message?.state === "running" || message?.state === "queued";
}

/** This tab has a reply running or queued in the chat in view. */
export function writing({ chat, activity }: State): boolean {
  return chat !== null && (activity.running.includes(chat) || activity.queued.includes(chat));
}

function reduce(old: State, action: Action): State {
  switch (action.status) {
    case "set":
      return { ...old, ...action.change };
    case "navigated":
      if (action.chat === old.chat) return old;
      return {
        ...old,
        chat: action.chat,
        snapshot: null,
        usage: null,
        refusal: null,
        finished: null,
        newSettings: DEFAULT_SETTINGS,
      };
    case "chat_snapshot":
      return action.chat === old.chat
        ? { ...old, snapshot: sharing(old, action), finished: ended(old, action) }
        : old;
    case "chat_delta":
      return old.snapshot?.chat === action.chat ? { ...old, snapshot: grown(old.snapshot, action) } : old;
    case "chat_listing":
      return { ...old, listing: action };
    case "chat_activity":
      return { ...old, activity: action };
    case "chat_usage":
      return (action.chat ?? null) === old.chat ? { ...old, usage: action } : old;
    case "chat_deleted":
      return { ...old, toast: { kind: "deleted", chat: action.chat, title: action.title } };
    case "chat_imported":
      return { ...old, toast: { kind: "imported", added: action.added, known: action.known } };
    case "error": {
      const { code, command } = action;
      const failure = failureOf(action);
      if (code === "worker_crashed") return { ...old, activity: IDLE, toast: { kind: "failed", failure } };
      if (command === "chat_send") return { ...old, refusal: failure };
      return command?.startsWith("chat_") ? { ...old, toast: { kind: "failed", failure, command } } : old;
    }
    default:
      return old;
  }
}

function ended(old: State, snapshot: ChatSnapshot): ChatMessage | null {
  const [before, after] = [old.snapshot?.steps.at(-1)?.message, snapshot.steps.at(-1)?.message];
  return after && before?.id === after.id && unfinished(before) && !unfinished(after) ? after : old.finished;
}

/** Keeps the steps that did not change as the same objects, so that they are not drawn again. */
function sharing(old: State, snapshot: ChatSnapshot): ChatSnapshot {
  const known = old.snapshot?.steps ?? [];
  const steps = snapshot.steps.map((step, at) =>
    JSON.stringify(step) === JSON.stringify(known[at]) ? known[at] : step,
  );
  return { ...snapshot, steps };
}

/** Every other step stays the same object, and so is not drawn again. */
function grown(snapshot: ChatSnapshot, delta: ChatDelta): ChatSnapshot {
  const steps = snapshot.steps.map((step) => {
    const { id, reasoning = "", content } = step.message;
    if (id !== delta.message) return step;
    const text = { reasoning: reasoning + delta.reasoning, content: content + delta.content };
    return { ...step, message: { ...step.message, ...text, stats: delta.stats } };
  });
  return { ...snapshot, steps };
}
