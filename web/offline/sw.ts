/**
 * The service worker: serves one version of the site from a cache. Models are no business of its own.
 *
 * Each file is fetched and cached under its hash, so a version is stored whole or not at all, and an update
 * downloads only what changed. A new version waits until no tab runs the old one.
 */

import "../network/guard";
import type { Question } from "./messages";

interface Entry {
  url: string;
  integrity: string;
}

declare const self: ServiceWorkerGlobalScope & { __WB_MANIFEST: Entry[] };

const { scope } = self.registration;
// Other sites, and other copies of this one, may share the origin and its caches.
const CACHE = `tabthink:${scope}`;
// The plugin lists the web app manifest a second time, with no hash.
const SEALED = self.__WB_MANIFEST.filter(({ integrity }) => integrity);
const FILES = new Map(SEALED.map((entry) => [new URL(entry.url, scope).href, entry]));
const OTHER_BUILD = "Suspending" in WebAssembly ? /\/ort[^/]*\.(asyncify|webgpu)\./ : /\/ort[^/]*\.jspi\./;
/** Large files that few people need. Each is stored when it is first used. */
const ON_DEMAND = /^runtime\/on-demand\//;
const NEEDED = SEALED.filter(({ url }) => !OTHER_BUILD.test(url) && !ON_DEMAND.test(url));
/** No first reply needs these. They wait until the page asks, which the key below then records in the cache. */
const LATER =
  /^runtime\/(?:later\/|xgrammar)|\/ort[^/]*\.(?:jspi|asyncify|webgpu)\.|^(?:reader\.js|licenses\.txt)$|^assets\/(?:Viewer|attaching)-/;
const LATER_ASKED = new URL("later-asked", scope).href;

const keyOf = ({ url, integrity }: Entry) => `${new URL(url, scope)}?${encodeURIComponent(integrity)}`;

async function download(entry: Entry): Promise<Response> {
  const get = (cache: RequestCache) => fetch(entry.url, { integrity: entry.integrity, cache });
  // The page has just fetched most files, and the hash tells whether the browser's copy is this version's.
  const response = await get("force-cache").catch(() => get("reload"));
  // A copy forgets that it was redirected, which a navigation would refuse.
  return new Response(await response.blob(), { headers: response.headers });
}

async function missing(): Promise<Entry[]> {
  const keys = new Set((await (await caches.open(CACHE)).keys()).map(({ url }) => url));
  const waits = (entry: Entry) => LATER.test(entry.url) && !keys.has(LATER_ASKED);
  return NEEDED.filter((entry) => !keys.has(keyOf(entry)) && !waits(entry));
}

async function fill(): Promise<void> {
  const [cache, queue] = await Promise.all([caches.open(CACHE), missing()]);
  const work = async () => {
    for (let entry = queue.pop(); entry; entry = queue.pop())
      await cache.put(keyOf(entry), await download(entry));
  };
  await Promise.all([work(), work(), work(), work()]);
}

async function dropOldFiles(): Promise<void> {
  const cache = await caches.open(CACHE);
  const current = new Set([...SEALED.map(keyOf), LATER_ASKED]);
  for (const { url } of await cache.keys()) if (!current.has(url)) await cache.delete(url);
}

/** A file is missing only if this browser seemed not to need it, or something has emptied the cache. */
async function respond(entry: Entry, event: FetchEvent): Promise<Response> {
  const cached = await caches.match(keyOf(entry), { cacheName: CACHE, ignoreVary: true });
  const response = cached ?? (await fetch(event.request));
  if (!cached && response.ok && ON_DEMAND.test(entry.url)) event.waitUntil(keep(entry, response.clone()));
  return isolated(response);
}

/** Stores a file that the page is reading meanwhile, if it has this version's hash. */
async function keep(entry: Entry, response: Response): Promise<void> {
  const bytes = await response.arrayBuffer();
  const hash = String.fromCharCode(...new Uint8Array(await crypto.subtle.digest("SHA-256", bytes)));
  if (entry.integrity !== `sha256-${btoa(hash)}`) return;
  await (await caches.open(CACHE)).put(keyOf(entry), new Response(bytes, { headers: response.headers }));
}

/** With the headers that let the page use threads, which a static host may be unable to send. */
function isolated(response: Response): Response {
  if (!response.ok) return response;
  const headers = new Headers(response.headers);
  headers.set("Cross-Origin-Opener-Policy", "same-origin");
  headers.set("Cross-Origin-Embedder-Policy", "require-corp");
  return new Response(response.body, { status: response.status, headers });
}

const ANSWERS: Record<Question, () => Promise<boolean>> = {
  stored: async () => (await missing()).length === 0,
  repair: () => fill().then(() => true),
  async store_later() {
    await (await caches.open(CACHE)).put(LATER_ASKED, new Response());
    return true;
  },
  async take_over() {
    if ((await self.clients.matchAll({ type: "window", includeUncontrolled: true })).filter(isTab).length > 1)
      return false;
    await self.skipWaiting();
    return true;
  },
};

const isTab = ({ url, frameType }: WindowClient) => frameType !== "nested" && entryAt(url) !== undefined;

function entryAt(address: string): Entry | undefined {
  return FILES.get(address.replace(/[?#].*/, "").replace(/\/$/, "/index.html"));
}

self.addEventListener("install", (event) => event.waitUntil(fill()));

self.addEventListener("activate", (event) =>
  event.waitUntil(dropOldFiles().then(() => self.clients.claim())),
);

self.addEventListener("fetch", (event) => {
  const entry = event.request.method === "GET" && entryAt(event.request.url);
  if (entry) event.respondWith(respond(entry, event));
});

self.addEventListener("message", (event) => {
  const answer = ANSWERS[event.data as Question]?.().catch(() => false);
  if (answer) event.waitUntil(answer.then((yes) => event.ports[0]?.postMessage(yes)));
});
