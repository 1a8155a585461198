/**
 * Workers in the npm package. There a file has whatever address a bundler or a CDN gave it, perhaps on another
 * origin, from which no worker can be started. So each worker starts from a blob that holds the addresses.
 */

import { workerName } from "./handheld";

export interface Packaged {
  /** The address of each file, by its path in the site. */
  files: Record<string, string>;
  /** The address of the page. */
  base: string;
}

/** What a worker that was started here finds as `self.tabthink`. */
export interface Inside extends Packaged {
  /** A `blob:` address for importing a script. Scripts are shipped as text, which no bundler rewrites. */
  script(path: string): Promise<string>;
}

// As text, since whoever bundles the package might give a function's source helpers that the worker lacks.
const START = `
const early = [];
const keep = ({ data, ports }) => early.push(new MessageEvent("message", { data, ports: [...ports] }));
self.addEventListener("message", keep);
self.tabthink.script = async (path) => {
  const response = await fetch(self.tabthink.files[path]);
  if (!response.ok) throw new Error(response.url + ": HTTP " + response.status);
  return URL.createObjectURL(new Blob([await response.blob()], { type: "text/javascript" }));
};
self.tabthink.script(path).then((address) => import(address)).then(
  () => { self.removeEventListener("message", keep); early.forEach((event) => self.dispatchEvent(event)); },
  (cause) => { reportError(cause); if (failure) self.postMessage(failure); },
);`;

/** Starts the worker at `path`. If its script cannot be loaded, it reports an error, and posts any `failure`. */
export function startPackaged({ files, base }: Packaged, path: string, failure?: unknown): Worker {
  const values = JSON.stringify([{ files, base }, path, failure]);
  const source = `const [packaged, path, failure] = ${values}; self.tabthink = packaged; ${START}`;
  // The address is not revoked, since some browsers read it only later.
  const address = URL.createObjectURL(new Blob([source], { type: "text/javascript" }));
  return new Worker(address, { type: "module", name: workerName() });
}
