/** The page's part in Privacy: the switch as it stands, links, and leaving the page so that all can be erased. */

import { signal } from "@preact/signals";
import { isForbidden, listen, record } from "../../network/ledger";
import { language } from "../language";
import { keep, PREFIX, stopKeeping } from "../preferences";

export const forbidden = signal(false);
/** The user has agreed to lose everything, and the page is on its way out. */
export const erasing = signal(false);

const erasures = new BroadcastChannel("tabthink-erase");

/**
 * Erasing is done by a page of its own, once every tab has left the chat. Nothing is then running that could write
 * again. Only the tab that `erases` does so: another may hear of it much later.
 */
function leave(erases: boolean): void {
  erasing.value = true;
  // In the tab's own storage, so that no link from elsewhere can erase anything.
  keep("erase", erases ? "1" : "", "tab");
  stopKeeping();
  location.replace(`erase.html#${language.value}`);
}

export function eraseEverything(): void {
  // The storage tells other tabs before they see their drafts go, which they would write back. But it may be full.
  keep("erasing", String(Date.now()));
  erasures.postMessage(null);
  leave(true);
}

/** Following a link is no `fetch`, so it is recorded or refused here. */
function guardLink(event: MouseEvent): void {
  const link = event.target instanceof Element ? event.target.closest("a[href]") : null;
  if (!(link instanceof HTMLAnchorElement) || !link.protocol.startsWith("http")) return;
  if (link.origin === location.origin || event.button > 1) return;
  if (forbidden.value) event.preventDefault();
  else record(new URL(link.href), "GET", "link").catch(console.error);
}

export function followPrivacy(): void {
  const follow = (value: boolean) => {
    forbidden.value = value;
  };
  isForbidden().then(follow, () => {});
  listen((news) => "forbidden" in news && follow(news.forbidden));
  // Even when the site is stored, the browser asks its host at each visit whether there is a new version.
  if (navigator.onLine) record(new URL(location.href), "GET", "site").catch(() => {});
  for (const kind of ["click", "auxclick"] as const) document.addEventListener(kind, guardLink, true);

  erasures.onmessage = () => leave(false);
  window.addEventListener(
    "storage",
    ({ key, newValue }) => key === `${PREFIX}erasing` && newValue && leave(false),
  );
}
