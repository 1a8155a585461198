// The one way out to the network. The page imports this first, and the build puts it first in every worker
// (tools/guard.mjs). So a new worker or request is recorded, and obeys Privacy's switch, without its author's doing anything.
import { isForbidden, listen, type Purpose, record } from "./ledger";
import { refusal } from "./refusal";

declare global {
  interface RequestInit {
    /** Why the request is made, for the record of hosts. */
    purpose?: Purpose;
  }
}

function isForeign(address: unknown): boolean {
  const { protocol, origin } = new URL(
    address instanceof Request ? address.url : String(address),
    location.href,
  );
  return !["blob:", "data:"].includes(protocol) && origin !== location.origin;
}

function guardFetch(): void {
  const { fetch } = self;
  // Where nothing can be stored, the switch cannot have been set.
  let forbidden = isForbidden().catch(() => false);
  /** Aborted when the network is forbidden, which ends the requests that are under way. */
  let allowed = new AbortController();
  listen((news) => {
    if (!("forbidden" in news)) return;
    forbidden = Promise.resolve(news.forbidden);
    if (!news.forbidden) return;
    allowed.abort(refusal(""));
    allowed = new AbortController();
  });

  self.fetch = async (input, init) => {
    const request = input instanceof Request ? input : undefined;
    const url = new URL(request?.url ?? String(input), location.href);
    if (!url.protocol.startsWith("http")) return fetch(input, init);
    const [foreign, cut] = [isForeign(url), allowed.signal];
    // Word of the switch may still be on its way from another tab, so a request that would leave asks the store.
    if (await (foreign ? isForbidden().catch(() => forbidden) : forbidden)) {
      if (foreign) throw refusal(url.host);
      // In this mode the browser itself refuses a redirect to another origin.
      return fetch(input, { ...init, mode: "same-origin" });
    }

    const method = init?.method ?? request?.method ?? "GET";
    const note = (to: URL, usual: Purpose) => record(to, method, init?.purpose ?? usual).catch(console.error);
    // The page notes once, as it opens, that the site's own files come from the site.
    if (foreign || init?.purpose) await note(url, "other");
    const redirected = new AbortController();
    const signals = [foreign ? cut : redirected.signal, init?.signal ?? request?.signal];
    const response = await fetch(input, {
      ...init,
      signal: AbortSignal.any(signals.flatMap((each) => each ?? [])),
    });
    if (response.redirected && new URL(response.url).host !== url.host) {
      await note(new URL(response.url), foreign ? "other" : "site");
      if (cut.aborted) redirected.abort(cut.reason);
      else if (!foreign) cut.addEventListener("abort", () => redirected.abort(cut.reason));
    }
    return response;
  };
}

/** Nothing here needs these ways out. They are shut for good, so that a library cannot take one unseen. */
function shutOtherWays(): void {
  const scope = self as unknown as Record<string, { prototype: object } | undefined>;
  const shut = (owner: object | undefined, name: string, addresses: (given: unknown[]) => unknown[]) => {
    const real = owner && Reflect.get(owner, name);
    if (!real) return;
    const check = (given: unknown[]) => {
      if (addresses(given).some(isForeign))
        throw new TypeError(`Tabthink does not use ${name} to reach other hosts.`);
      return given;
    };
    const guarded = new Proxy(real, {
      apply: (target, that, given) => Reflect.apply(target, that, check(given)),
      construct: (target, given) => Reflect.construct(target, check(given)),
    });
    Reflect.set(owner, name, guarded);
  };
  const first = (given: unknown[]) => given.slice(0, 1);
  for (const name of ["WebSocket", "WebSocketStream", "WebTransport", "EventSource"]) shut(self, name, first);
  shut(self, "importScripts", (given) => given);
  shut(scope.XMLHttpRequest?.prototype, "open", (given) => given.slice(1, 2));
  shut(scope.Navigator?.prototype, "sendBeacon", first);
  shut(scope.Cache?.prototype, "add", first);
  shut(scope.Cache?.prototype, "addAll", ([all]) => [...(all as unknown[])]);
}

// Run's sandbox has an opaque origin, and the browser keeps it from the network altogether.
if (self.origin !== "null") {
  guardFetch();
  shutOtherWays();
}
