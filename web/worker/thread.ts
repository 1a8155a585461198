// The caller's side of a worker that offers its functions with Comlink's `expose`.
import { type Remote, wrap } from "comlink";

/** Comlink leaves a call open for ever if its worker ends or does not load. Here such a call is rejected. */
export class Thread<Functions> {
  readonly #worker: Worker;
  readonly #functions: Remote<Functions>;
  readonly #open = new Set<(cause: Error) => void>();
  #ending?: Error;

  constructor(worker: Worker) {
    this.#worker = worker;
    this.#functions = wrap(worker);
    worker.onerror = (event) => {
      event.preventDefault();
      this.close(new Error(event.message ?? "The worker's script did not load."));
    };
  }

  call<Result>(request: (functions: Remote<Functions>) => Promise<Result>): Promise<Result> {
    if (this.#ending) return Promise.reject(this.#ending);
    return new Promise((resolve, reject) => {
      this.#open.add(reject);
      request(this.#functions)
        .then(resolve, reject)
        .finally(() => this.#open.delete(reject));
    });
  }

  /** Ends the worker, even in the middle of a call. */
  close(cause = new Error("The worker was closed.")): void {
    this.#ending ??= cause;
    this.#worker.terminate();
    for (const reject of this.#open) reject(this.#ending);
    this.#open.clear();
  }
}
