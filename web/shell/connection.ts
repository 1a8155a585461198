/** The page's one line to the worker. Importing this module starts the worker. */

import { batch } from "@preact/signals";
import type { Command, Event } from "../generated/protocol";

export type EventOf<S extends Event["status"]> = Extract<Event, { status: S }>;

const FIRST_RETRY_MS = 250;
const LAST_RETRY_MS = 30_000;
const CRASHED: Event = { status: "error", code: "worker_crashed", data: "The worker could not be started." };

const listeners = new Set<(event: Event) => void>();
const restartListeners = new Set<() => void>();
let retryMs = FIRST_RETRY_MS;
let startedAt = 0;
let worker: Worker | null = start();

/** Commands sent while Python starts wait their turn. Those sent between a crash and `onRestart` are dropped. */
export function send(command: Command): void {
  worker?.postMessage(command);
}

let lastRequest = 0;

type Answer<S extends Event["status"]> = EventOf<S | "handled" | "error">;

/** Sends a command, and gives its answer: an event with one of `statuses`, else `handled` or an `error`. */
export function ask<S extends Event["status"] = never>(
  command: Command,
  ...statuses: S[]
): Promise<Answer<S>> {
  if (!worker) return Promise.resolve(CRASHED as Answer<S>);
  const requestId = ++lastRequest;
  send({ ...command, requestId });
  return new Promise((resolve) => {
    const stop = onAny((event) => {
      const awaited =
        event.requestId === requestId && ["handled", "error", ...statuses].includes(event.status);
      if (!awaited && !isCrash(event)) return;
      stop();
      resolve(event as Answer<S>);
    });
  });
}

const isCrash = (event: Event) => event.status === "error" && event.code === "worker_crashed";

/** Listens to every event. Like the other listeners, returns the function that ends this. */
export function onAny(listener: (event: Event) => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export function on<S extends Event["status"]>(status: S, listener: (event: EventOf<S>) => void): () => void {
  return onAny((event) => {
    if (event.status === status) listener(event as EventOf<S>);
  });
}

/** Called when a new worker, which knows nothing, has replaced one that crashed. */
export function onRestart(listener: () => void): () => void {
  restartListeners.add(listener);
  return () => restartListeners.delete(listener);
}

function start(): Worker {
  startedAt = performance.now();
  const started = new Worker(new URL("../worker/worker.ts", import.meta.url), { type: "module" });
  const receive = (event: Event) => {
    if (started !== worker) return;
    if (isCrash(event)) restart();
    batch(() => {
      for (const listener of [...listeners]) listener(event);
    });
  };
  started.onmessage = (message: MessageEvent<Event>) => receive(message.data);
  started.onerror = (error) => {
    // An ErrorEvent is an uncaught exception in a worker that lives on; a plain Event means that it never started.
    if (error instanceof ErrorEvent) return;
    receive(CRASHED);
  };
  return started;
}

function restart(): void {
  worker?.terminate();
  worker = null;
  // A worker that dies as it starts would otherwise be restarted in a tight loop.
  const lived = performance.now() - startedAt > LAST_RETRY_MS;
  retryMs = lived ? FIRST_RETRY_MS : Math.min(2 * retryMs, LAST_RETRY_MS);
  setTimeout(() => {
    worker = start();
    for (const listener of [...restartListeners]) listener();
  }, retryMs);
}
