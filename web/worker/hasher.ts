// dist/hasher.js: hashes a download, and may quantise it, in a thread of its own. Either is slower than a fast network
// and a disk together. Calls are answered in order.
import { expose, transfer } from "comlink";
import { createSHA256 } from "hash-wasm";
import { Quantiser, type Step } from "./quantise";

/** All that is needed to go on from a place in a file that is being quantised. */
export interface Mark {
  position: number;
  waiting: number[];
  /** The state of the hash, if the file is hashed. */
  hash?: number[];
}

/** The answer to a chunk of a file that is being quantised. */
export interface Quantised {
  bytes: Uint8Array;
  mark: Mark;
}

const ready = createSHA256();
let quantiser: Quantiser | undefined;
let hashing = true;

const hasher = {
  /** Gives nothing unless the file is being quantised. */
  async update(chunk: Uint8Array<ArrayBuffer>): Promise<Quantised | undefined> {
    const hash = await ready;
    if (hashing) hash.update(chunk);
    if (!quantiser) return;
    const bytes = quantiser.take(chunk);
    const { position, waiting } = quantiser;
    const mark = { position, waiting: [...waiting], hash: hashing ? [...hash.save()] : undefined };
    return transfer({ bytes, mark }, [bytes.buffer]);
  },

  /** Starts quantising, from `mark` if there is one. Gives whether that mark could be used. */
  async quantise(steps: Step[], hashed: boolean, mark?: Mark): Promise<boolean> {
    const hash = (await ready).init();
    hashing = hashed;
    quantiser = new Quantiser(steps);
    if (!mark) return false;
    try {
      // This throws for a state that another build of the library saved.
      if (hashing) hash.load(Uint8Array.from(mark.hash ?? []));
    } catch {
      return false;
    }
    quantiser = new Quantiser(steps, mark.position, Uint8Array.from(mark.waiting));
    return true;
  },

  restart: async () => void (await ready).init(),
  digest: async () => (await ready).digest(),
};

export type Hasher = typeof hasher;
expose(hasher);
