// How the page and the main worker talk to reader.js.
import type { Attachment, ChatFailure } from "../../generated/protocol";

export type Job =
  /** Reads a file, and stores it. */
  | { name: string; file: Blob }
  /** Reads a stored document of version 1 again, and stores it under the same id. */
  | { again: string }
  /** Draws a page of a PDF. */
  | { file: Blob; page: number };

export interface Progress {
  done: number;
  total: number;
  /** Without one, it counts pages or sheets. */
  stage?: "downloading" | "recognising";
}

export type Fault = "unstarted" | "unread" | "unstored";

export interface Outcome {
  attachment?: Attachment;
  picture?: ImageData;
  /** Where text recognition runs, once it has been used. */
  device?: "webgpu" | "wasm";
  /** The file was refused. */
  failure?: ChatFailure;
  /** The reader itself failed. */
  fault?: Fault;
}

/** One job at a time. The worker starts with the first, and again after `close`. */
export class Reader {
  #worker?: Worker;
  #abandon?: (outcome: Outcome) => void;

  ask(job: Job, onProgress?: (progress: Progress) => void): Promise<Outcome> {
    this.#worker ??= new Worker(new URL("../reader.ts", import.meta.url), { type: "module" });
    const worker = this.#worker;
    return new Promise((resolve) => {
      this.#abandon = resolve;
      const end = (outcome: Outcome) => {
        resolve(outcome);
        // After a fault, Python may be beyond use.
        if (outcome.fault) this.close();
      };
      worker.onerror = () => end({ fault: "unstarted" });
      worker.onmessage = ({ data }) => ("done" in data ? onProgress?.(data) : end(data));
      worker.postMessage(job);
    });
  }

  /** A job that is running ends with an empty outcome. */
  close(): void {
    this.#worker?.terminate();
    this.#worker = undefined;
    this.#abandon?.({});
  }
}

/** Has a stored document of version 1 read again. If that fails, it stays as it was. */
export async function reread(id: string): Promise<void> {
  await inTurn({ again: id });
}

const IDLE_MS = 5000;
const shared = new Reader();
let last: Promise<unknown> = Promise.resolve();
let idle: ReturnType<typeof setTimeout> | undefined;

/** Runs a short job after those before it, in a reader that ends soon after the last. */
export function inTurn(job: Job): Promise<Outcome> {
  const outcome = last.then(async () => {
    clearTimeout(idle);
    const result = await shared.ask(job);
    idle = setTimeout(() => shared.close(), IDLE_MS);
    return result;
  });
  last = outcome;
  return outcome;
}
