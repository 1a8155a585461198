/** News that concerns no one message. */

import { signal } from "@preact/signals";
import type { ChatFailure, ChatImported, ChatSkipped } from "../generated/protocol";

export type Toast =
  | { kind: "deleted"; chat: string; title: string; byKeyboard: boolean }
  | { kind: "importing" }
  | { kind: "imported"; outcome: ChatImported; presets: number; tookDefault: boolean }
  | { kind: "exported"; skipped: ChatSkipped[] }
  | { kind: "unsent"; failure: ChatFailure; chat: string | null }
  | { kind: "failed"; failure: ChatFailure; command?: string };

/** Newest first. */
export const toasts = signal<(Toast & { key: number })[]>([]);
let lastKey = 0;

/** A toast replaces the last, unless that offers a way back to something. */
export function showToast(toast: Toast): void {
  const lasting = toasts.value.filter(({ kind }) => kind === "deleted" || kind === "unsent");
  const kept = toast.kind === "deleted" ? toasts.value : lasting;
  toasts.value = [{ ...toast, key: ++lastKey }, ...kept];
}

export function dismissToasts(which: (toast: Toast) => boolean): void {
  toasts.value = toasts.value.filter((toast) => !which(toast));
}
