// dist/hasher.js: hashes a download, and may quantise it, in a thread of its own. Either is slower than a fast network
// and a disk together. It answers each message, in order.
import { createSHA256 } from "hash-wasm";
import { Quantiser, type Step } from "./quantise";

/** All that is needed to go on from a place in a file that is being quantised. */
export interface Mark {
  position: number;
  waiting: number[];
  /** The state of the hash, if the file is hashed. */
  hash?: number[];
}

/** Starts quantising, from `mark` if there is one. It is answered by whether that mark could be used. */
export interface Start {
  steps: Step[];
  hashed: boolean;
  mark?: Mark;
}

/** The answer to a chunk of a file that is being quantised. */
export interface Quantised {
  bytes: Uint8Array;
  mark: Mark;
}

export type Message = Uint8Array<ArrayBuffer> | Start | "restart" | "digest";

const ready = createSHA256();
let quantiser: Quantiser | undefined;
let hashing = true;

function answer(message: Message, hash: Awaited<typeof ready>): Quantised | string | boolean {
  if (message === "digest") return hash.digest();
  if (message === "restart") return Boolean(hash.init());
  if (message instanceof Uint8Array) {
    if (hashing) hash.update(message);
    if (!quantiser) return true;
    const bytes = quantiser.take(message);
    const { position, waiting } = quantiser;
    return { bytes, mark: { position, waiting: [...waiting], hash: hashing ? [...hash.save()] : undefined } };
  }
  const { steps, mark } = message;
  hashing = message.hashed;
  hash.init();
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
}

self.onmessage = async ({ data }: MessageEvent<Message>) => {
  try {
    const result = answer(data, await ready);
    self.postMessage(result, { transfer: typeof result === "object" ? [result.bytes.buffer] : [] });
  } catch (error) {
    reportError(error);
  }
};
