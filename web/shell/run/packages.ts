/** matplotlib and pandas, from Pyodide's own distribution or a mirror of it. Nothing is asked of it before a click. */

import runtime from "../../generated/runtime.json";

interface Wheel {
  file: string;
  sha256: string;
}

const CACHE = "tabthink-packages";

export const source = new URL(
  new URLSearchParams(location.search).get("packages")?.replace(/\/?$/, "/") ?? runtime.distribution,
  location.href,
);

/** The wheels that each package needs, from Pyodide's lock file. */
const listed = async (): Promise<Record<string, Wheel[]>> => (await fetch(runtime.offered.list)).json();
const keyOf = ({ sha256 }: Wheel) => `packages/${sha256}`;
const stored = (wheel: Wheel) => caches.match(keyOf(wheel), { cacheName: CACHE });

/** The package, of those on offer, for want of which `error` was raised. */
export function lacking(error: string): string | undefined {
  const name = /^ModuleNotFoundError: No module named '(\w+)/m.exec(error)?.[1];
  return runtime.offered.names.find((each) => each === name);
}

/** The wheels of the packages that are stored whole. */
export async function storedWheels(): Promise<ArrayBuffer[]> {
  if (!(await globalThis.caches?.has(CACHE))) return [];
  const wheels = new Map<string, Response>();
  for (const needed of Object.values(await listed())) {
    const found = await Promise.all(needed.map(stored));
    if (!found.every(Boolean)) continue;
    for (const [at, wheel] of needed.entries()) wheels.set(wheel.file, found[at] as Response);
  }
  return Promise.all([...wheels.values()].map((response) => response.arrayBuffer()));
}

async function missing(name: string): Promise<Wheel[]> {
  const needed = (await listed())[name];
  const found = await Promise.all(needed.map(stored));
  return needed.filter((_, at) => !found[at]);
}

async function get(wheel: Wheel, options: RequestInit): Promise<Response> {
  const address = new URL(wheel.file, source);
  const response = await fetch(address, {
    ...options,
    purpose: "package",
    credentials: "omit",
    referrerPolicy: "no-referrer",
  });
  if (!response.ok) throw new Error(`${wheel.file}: HTTP ${response.status}`);
  return response;
}

/** Bytes to download. The lock file has no sizes, so the host is asked. */
export async function sizeOf(name: string): Promise<number> {
  const heads = await Promise.all((await missing(name)).map((wheel) => get(wheel, { method: "HEAD" })));
  return heads.reduce((sum, head) => sum + Number(head.headers.get("Content-Length")), 0);
}

/** The browser refuses a wheel whose hash is not the lock file's. */
export async function download(name: string): Promise<void> {
  const cache = await caches.open(CACHE);
  await Promise.all(
    (await missing(name)).map(async (wheel) => {
      const response = await get(wheel, { integrity: `sha256-${wheel.sha256}` });
      await cache.put(keyOf(wheel), new Response(await response.blob()));
    }),
  );
}
