/** The chosen server, between visits. */

import { keep, recall, recallJson } from "../preferences";

export interface Server {
  url: string;
  model: string;
  key: string;
  /** Otherwise the key lasts as long as the tab: every site on this origin can read what is stored for longer. */
  keepsKey: boolean;
  /** It had a key, which is not known any more. */
  locked?: boolean;
}

/** Only the `server` is used without asking. One that a local model replaced is kept aside, for the dialog. */
type Place = "server" | "server-aside";

export function save(server: Server | undefined, place: Place = "server"): void {
  const { url, model, key = "", keepsKey, locked } = server ?? {};
  const stored = { url, model, keyed: key !== "" || locked, key: keepsKey ? key : undefined };
  for (const each of ["server", "server-aside"])
    keep(each, server && each === place ? JSON.stringify(stored) : "");
  // With its address, as another tab may choose another server, which must not be sent this key.
  keep("server-key", key && `${url} ${key}`, "tab");
}

export function saved(place: Place = "server"): Server | undefined {
  const {
    url = "",
    model = "",
    keyed,
    key: kept,
  } = recallJson<Partial<Server> & { keyed?: boolean }>(place) ?? {};
  if (!URL.canParse(url)) return undefined;
  const own = recall("server-key", "tab") ?? "";
  const key = kept ?? (own.startsWith(`${url} `) ? own.slice(url.length + 1) : "");
  return { url, model, key, keepsKey: Boolean(kept), locked: keyed && !key };
}
