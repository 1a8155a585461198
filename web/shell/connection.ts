/** The page's one line to the worker. Importing this module starts the worker. */

import type { Command, Event } from "../generated/protocol";
import { Cell } from "./cell";

export type EventOf<S extends Event["status"]> = Extract<Event, { status: S }>;

const FIRST_RETRY_MS = 250;
const LAST_RETRY_MS = 30_000;
const CRASHED: Event = { status: "error", code: "worker_crashed", data: "The worker could not be started." };

const listeners = new Set<(event: Event) => void>();
const restartListeners = new Set<() => void>();
let retryMs = FIRST_RETRY_MS;
let startedAt = 0;
let worker: Worker | null = start();

/** True while a reply of this tab is running or queued. */
export const busy = new Cell(false);

/** Commands sent while Python starts wait their turn. Those sent between a crash and `onRestart` are dropped. */
export function send(command: Command): void {
  worker?.postMessage(command);
}

let lastRequest = 0;

/** Sends a command, and gives the event that answers it: one with `status`, or an `error`, as after a crash. */
export function ask<S extends Event["status"]>(
  command: Command,
  ...status: S[]
): Promise<EventOf<S | "error">> {
  if (!worker) return Promise.resolve(CRASHED as EventOf<S | "error">);
  const requestId = ++lastRequest;
  send({ ...command, requestId });
  return new Promise((resolve) => {
    const stop = onAny((event) => {
      const awaited = event.requestId === requestId && ["error", ...status].includes(event.status);
      if (!awaited && !isCrash(event)) return;
      stop();
      resolve(event as EventOf<S | "error">);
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
    for (const listener of [...listeners]) listener(event);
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
  busy.set(false);
  // A worker that dies as it starts would otherwise be restarted in a tight loop.
  const lived = performance.now() - startedAt > LAST_RETRY_MS;
  retryMs = lived ? FIRST_RETRY_MS : Math.min(2 * retryMs, LAST_RETRY_MS);
  setTimeout(() => {
    worker = start();
    for (const listener of [...restartListeners]) listener();
  }, retryMs);
}
