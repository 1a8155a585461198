/** The chosen server, between visits. */

import { keep, recall } from "../preferences";

export interface Server {
  url: string;
  model: string;
  key: string;
  /** Otherwise the key lasts as long as the tab: every site on this origin can read what is stored for longer. */
  keepsKey: boolean;
  /** It had a key, which is not known any more. */
  locked?: boolean;
}

const TAB_KEY = "tabthink.v1.server-key";

function inTab<T>(use: (storage: Storage) => T): T | undefined {
  try {
    return use(sessionStorage);
  } catch {
    return undefined;
  }
}

export function save(server: Server | undefined): void {
  const { url, model, key = "", keepsKey } = server ?? {};
  keep(
    "server",
    server ? JSON.stringify({ url, model, keyed: key !== "", key: keepsKey ? key : undefined }) : "",
  );
  // With its address, as another tab may choose another server, which must not be sent this key.
  inTab((storage) => (key ? storage.setItem(TAB_KEY, `${url} ${key}`) : storage.removeItem(TAB_KEY)));
}

export function saved(): Server | undefined {
  try {
    const { url, model, keyed, key: kept } = JSON.parse(recall("server") ?? "");
    const own = inTab((storage) => storage.getItem(TAB_KEY)) ?? "";
    const key = kept ?? (own.startsWith(`${url} `) ? own.slice(url.length + 1) : "");
    if (!URL.canParse(url)) return undefined;
    return { url, model, key, keepsKey: Boolean(kept), locked: keyed && !key };
  } catch {
    return undefined;
  }
}
