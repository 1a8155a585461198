/** This side of hasher.js. */

import { transfer } from "comlink";
import type { Hasher, Quantised } from "../hasher";
import { startPackaged } from "../packaged";
import { packaged } from "../site";
import { Thread } from "../thread";

/** So many chunks may wait in memory for their turn. A browser gives a response in chunks of up to 2 MB. */
const BACKLOG = 16;

export class Hash extends Thread<Hasher> {
  readonly #backlog: Promise<void>[] = [];

  constructor() {
    super(
      packaged
        ? startPackaged(packaged, "hasher.js")
        : new Worker(new URL("../hasher.ts", import.meta.url), { type: "module" }),
    );
  }

  /** Takes the chunk's memory with it. Settles when there is room for another. */
  async update(chunk: Uint8Array<ArrayBuffer>, onQuantised?: (answer: Quantised) => void): Promise<void> {
    const done = this.call(({ update }) => update(transfer(chunk, [chunk.buffer]))).then(
      (answer) => answer && onQuantised?.(answer),
    );
    // No later chunk may be taken as if this one had been.
    done.catch((cause) => this.close(cause));
    if (this.#backlog.push(done) > BACKLOG) await this.#backlog.shift();
  }

  digest(): Promise<string> {
    return this.call(({ digest }) => digest());
  }
}
