/** This side of hasher.js. */

import type { Message } from "../hasher";
import { startPackaged } from "../packaged";
import { packaged } from "../site";

/** So many chunks may wait in memory for their turn. A browser gives a response in chunks of up to 2 MB. */
const BACKLOG = 16;

export class Hash {
  readonly #worker = packaged
    ? startPackaged(packaged, "hasher.js")
    : new Worker(new URL("../hasher.ts", import.meta.url), { type: "module" });
  readonly #waiting: PromiseWithResolvers<unknown>[] = [];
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
  async update<T>(chunk: Uint8Array<ArrayBuffer>, onAnswer?: (answer: T) => void): Promise<void> {
    void this.#send<T>(chunk, [chunk.buffer]).then(onAnswer);
    if (this.#waiting.length > BACKLOG) await Promise.race([this.#waiting[0].promise, this.#failed]);
  }

  ask<T>(message: Message): Promise<T> {
    return Promise.race([this.#send<T>(message), this.#failed]);
  }

  close(): void {
    this.#worker.terminate();
  }

  #send<T>(message: Message, transfer: Transferable[] = []): Promise<T> {
    const answer = Promise.withResolvers<unknown>();
    this.#waiting.push(answer);
    this.#worker.postMessage(message, transfer);
    return answer.promise as Promise<T>;
  }
}
