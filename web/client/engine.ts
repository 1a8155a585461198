/** A model in a worker, behind OpenAI's API. */

import type { Event, Ready } from "../generated/protocol";
import { completionsOver, embeddingsOver } from "./completions";
import { Connection, isCrash } from "./connection";
import { errorOf } from "./errors";
import { fetchThrough } from "./fetch";
import type { Engine, EngineOptions, Progress } from "./types";

export async function startEngine(createWorker: () => Worker, options: EngineOptions): Promise<Engine> {
  const { model, hub, file, device, dtype, context, onProgress, signal } = options;
  signal?.throwIfAborted();
  const connection = new Connection(createWorker);
  let wake = () => {};
  const unload = () => {
    connection.close();
    wake();
  };

  async function load(): Promise<Ready> {
    const answer = await connection.ask(
      { type: "load", data: { model, hub, file, device, dtype, context } },
      "ready",
    );
    if (answer.status === "error") throw errorOf(answer);
    return answer as Ready;
  }

  const stopReporting = onProgress && connection.onAny(reporter(onProgress));
  signal?.addEventListener("abort", unload);
  let ready: Ready;
  try {
    ready = await load();
  } catch (error) {
    unload();
    throw signal?.aborted ? signal.reason : error;
  } finally {
    stopReporting?.();
    signal?.removeEventListener("abort", unload);
  }

  // After a crash, the next request loads the model again, from disk.
  let loaded: Promise<unknown> | undefined = Promise.resolve();
  let restarted = Promise.resolve();
  const forget = () => {
    loaded = undefined;
  };
  connection.onRestart(() => wake());
  connection.onAny((event) => {
    if (!isCrash(event)) return;
    forget();
    restarted = new Promise((resolve) => {
      wake = resolve;
    });
  });

  const fetch: Engine["fetch"] = async (input, init) => {
    const request = new Request(input, init);
    loaded ??= restarted.then(load);
    loaded.catch(forget);
    await loaded;
    return fetchThrough(connection, request, hub);
  };
  return {
    model: ready.model,
    device: ready.device,
    dtype: ready.dtype,
    context: ready.context,
    warnings: ready.warnings,
    chat: { completions: completionsOver(fetch) },
    embeddings: embeddingsOver(fetch),
    fetch,
    unload: async () => unload(),
  };
}

/** Sums the worker's events for each file into one figure. */
function reporter(onProgress: (progress: Progress) => void): (event: Event) => void {
  const files = new Map<string, { loaded: number; total: number }>();
  const sum = (key: "loaded" | "total") => [...files.values()].reduce((all, file) => all + file[key], 0);
  let text = "";
  return (event) => {
    if (event.status === "loading") text = event.data;
    else if (event.status === "initiate" || event.status === "progress" || event.status === "done")
      files.set(event.file, event);
    else if (event.status === "ready") text = "Ready";
    else return;
    const [loaded, total] = [sum("loaded"), sum("total")];
    const progress = event.status === "ready" ? 1 : total && loaded / total;
    // Apart from the worker's events, so that a listener that throws holds up no other.
    const report = { text, progress, loaded, total };
    queueMicrotask(() => onProgress(report));
  };
}
