/** Which chat is in view, and which are listed. */

import { signal } from "@preact/signals";
import { send } from "./connection";
import { chatInView, putInView } from "./state";

const PAGE_OF_CHATS = 50;

export const query = signal("");
let limit = PAGE_OF_CHATS;

export const linkTo = (chat: string | null): string => (chat === null ? "#/" : `#/chat/${chat}`);

export function goTo(chat: string | null): void {
  if (chat !== chatInView.value) history.pushState(null, "", linkTo(chat));
  followAddress();
}

export function followAddress(): void {
  const chat = /^#\/chat\/([\w-]+)$/.exec(location.hash)?.[1];
  putInView(chat ?? null);
  send({ type: "chat_open", data: { chat } });
}

export function listChats(): void {
  send({ type: "chat_list", data: { query: query.value, limit } });
}

export function search(text: string): void {
  if (text === query.value) return;
  query.value = text;
  limit = PAGE_OF_CHATS;
  listChats();
}

export function listMore(): void {
  limit += PAGE_OF_CHATS;
  listChats();
}
