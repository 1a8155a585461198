/** The SHA-256 that hasher.js computes. */

import { startPackaged } from "../packaged";
import { packaged } from "../site";

/** So many chunks may wait in memory for their turn. A browser gives a response in chunks of up to 2 MB. */
const BACKLOG = 16;

export class Hash {
  readonly #worker = packaged
    ? startPackaged(packaged, "hasher.js")
    : new Worker(new URL("../hasher.ts", import.meta.url), { type: "module" });
  readonly #waiting: PromiseWithResolvers<string>[] = [];
  readonly #failed = new Promise<never>((_, reject) => {
    this.#worker.onerror = (event) => {
      event.preventDefault();
      reject(new Error(event.message ?? "The hasher's script did not load."));
    };
  });

  constructor() {
    this.#worker.onmessage = ({ data }) => this.#waiting.shift()?.resolve(data);
    this.#failed.catch(() => {});
  }

  /** Takes the chunk's memory with it. Settles when there is room for another. */
  async update(chunk: Uint8Array<ArrayBuffer>): Promise<void> {
    this.#ask(chunk, [chunk.buffer]);
    if (this.#waiting.length > BACKLOG) await Promise.race([this.#waiting[0].promise, this.#failed]);
  }

  restart(): void {
    this.#ask("restart");
  }

  digest(): Promise<string> {
    return Promise.race([this.#ask("digest"), this.#failed]);
  }

  close(): void {
    this.#worker.terminate();
  }

  #ask(message: unknown, transfer: Transferable[] = []): Promise<string> {
    const answer = Promise.withResolvers<string>();
    this.#waiting.push(answer);
    this.#worker.postMessage(message, transfer);
    return answer.promise;
  }
}
