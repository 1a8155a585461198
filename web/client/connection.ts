/** A typed line to the worker, for the page and the package alike. It replaces a worker that crashes. */

import type { Command, Event } from "../generated/protocol";

export type EventOf<S extends Event["status"]> = Extract<Event, { status: S }>;
export type Answer<S extends Event["status"]> = EventOf<S | "handled" | "error">;

const FIRST_RETRY_MS = 250;
const LAST_RETRY_MS = 30_000;
const CRASHED: Event = { status: "error", code: "worker_crashed", data: "The worker could not be started." };
const CLOSED: Event = { status: "error", code: "engine_closed", data: "The model was unloaded." };

export const isCrash = (event: Event): boolean => event.status === "error" && event.code === "worker_crashed";

export class Connection {
  readonly #listeners = new Set<(event: Event) => void>();
  readonly #restartListeners = new Set<() => void>();
  #worker: Worker | null;
  #closed = false;
  #lastRequest = 0;
  #retryMs = FIRST_RETRY_MS;
  #retry?: ReturnType<typeof setTimeout>;
  #startedAt = 0;

  /** `around` wraps the calls of all listeners for one event. */
  constructor(
    private readonly createWorker: () => Worker,
    private readonly around: (deliver: () => void) => void = (deliver) => deliver(),
  ) {
    this.#worker = this.#start();
  }

  /** Commands sent while Python starts wait their turn. Those sent between a crash and `onRestart` are dropped. */
  send = (command: Command): void => this.#worker?.postMessage(command);

  /** Sends a command, and passes on the events that answer it, up to its `handled` or `error`. Returns its id. */
  request = (command: Command, listener: (event: Event) => void): number => {
    const requestId = ++this.#lastRequest;
    if (!this.#worker) {
      listener(this.#closed ? CLOSED : CRASHED);
      return requestId;
    }
    this.send({ ...command, requestId });
    const stop = this.onAny((event) => {
      if (event.requestId !== requestId && !isCrash(event) && event !== CLOSED) return;
      if (event.status === "handled" || event.status === "error") stop();
      listener(event);
    });
    return requestId;
  };

  /** Sends a command, and gives its answer: an event with one of `statuses`, else `handled` or an `error`. */
  ask = <S extends Event["status"] = never>(command: Command, ...statuses: S[]): Promise<Answer<S>> =>
    new Promise((resolve) => {
      this.request(command, (event) => {
        if (["handled", "error", ...statuses].includes(event.status)) resolve(event as Answer<S>);
      });
    });

  /** Listens to every event. Like the other listeners, returns the function that ends this. */
  onAny = (listener: (event: Event) => void): (() => void) => {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  };

  on = <S extends Event["status"]>(status: S, listener: (event: EventOf<S>) => void): (() => void) =>
    this.onAny((event) => {
      if (event.status === status) listener(event as EventOf<S>);
    });

  /** Called when a new worker, which knows nothing, has replaced one that crashed. */
  onRestart = (listener: () => void): (() => void) => {
    this.#restartListeners.add(listener);
    return () => this.#restartListeners.delete(listener);
  };

  /** Ends the worker for good. Requests that are open, and later ones, get an `error`. */
  close(): void {
    this.#closed = true;
    this.#stop();
    this.#deliver(CLOSED);
  }

  #start(): Worker {
    this.#startedAt = performance.now();
    const started = this.createWorker();
    const receive = (event: Event) => {
      if (started !== this.#worker) return;
      if (isCrash(event)) this.#restart();
      this.#deliver(event);
    };
    started.onmessage = (message: MessageEvent<Event>) => receive(message.data);
    started.onerror = (error) => {
      // An ErrorEvent is an uncaught exception in a worker that lives on; a plain Event means that it never started.
      if (!(error instanceof ErrorEvent)) receive(CRASHED);
    };
    return started;
  }

  #deliver(event: Event): void {
    this.around(() => {
      for (const listener of [...this.#listeners]) listener(event);
    });
  }

  #stop(): void {
    clearTimeout(this.#retry);
    this.#worker?.terminate();
    this.#worker = null;
  }

  #restart(): void {
    this.#stop();
    // A worker that dies as it starts would otherwise be restarted in a tight loop.
    const lived = performance.now() - this.#startedAt > LAST_RETRY_MS;
    this.#retryMs = lived ? FIRST_RETRY_MS : Math.min(2 * this.#retryMs, LAST_RETRY_MS);
    this.#retry = setTimeout(() => {
      this.#worker = this.#start();
      for (const listener of [...this.#restartListeners]) listener();
    }, this.#retryMs);
  }
}
