// How the page and the main worker talk to reader.js.
import { proxy } from "comlink";
import type { ReaderFunctions } from "../reader";
import { Thread } from "../thread";
import type { Job, Outcome, Progress } from "./jobs";

/** One job at a time. The worker starts with the first, and again after `close`. */
export class Reader {
  #thread?: Thread<ReaderFunctions>;

  async ask(job: Job, onProgress?: (progress: Progress) => void): Promise<Outcome> {
    const outcome = await this.#try(job, onProgress);
    // Now and then, WebKit ends a Python while it starts. The next one is as likely to start as any.
    return outcome.fault === "unstarted" ? this.#try(job, onProgress) : outcome;
  }

  async #try(job: Job, onProgress?: (progress: Progress) => void): Promise<Outcome> {
    this.#thread ??= new Thread(new Worker(new URL("../reader.ts", import.meta.url), { type: "module" }));
    const thread = this.#thread;
    const outcome = await thread
      .call<Outcome>(({ run }) => run(job, onProgress && proxy(onProgress)))
      .catch((): Outcome => (thread === this.#thread ? { fault: "unstarted" } : {}));
    // After a fault, Python may be beyond use.
    if (outcome.fault) this.close();
    return outcome;
  }

  /** A job that is running ends with an empty outcome. */
  close(): void {
    this.#thread?.close();
    this.#thread = undefined;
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
