/** The npm package `tabthink`. */

import { files } from "tabthink:files";
import { startPackaged } from "../worker/packaged";
import { startEngine } from "./engine";
import type { Engine, EngineOptions } from "./types";

export { TabthinkError } from "./errors";
export type * from "./types";

/** Downloads a model into the browser's storage, unless it is there, and starts it. */
export function createEngine(options: EngineOptions = {}): Promise<Engine> {
  return startEngine(createWorker, options);
}

/** A worker that takes `load`, `generate` and `interrupt`, as that of Transformers.js's DeepSeek-R1 demo does. */
export function createWorker(): Worker {
  const data = `Tabthink's worker could not be loaded from ${files["worker.js"]}.`;
  const failure = { status: "error", code: "worker_crashed", data };
  return startPackaged({ files, base: globalThis.document?.baseURI ?? location.href }, "worker.js", failure);
}
