/** Requests whose bodies go straight to disk, a chunk at a time. */

import { refusal } from "../../network/refusal";
import type { Sink } from "./sink";

const POUR_MS = 100;
const SILENCE_MS = 30_000;

class Unreachable extends Error {
  override name = "Unreachable";
}

class Transfer {
  readonly #abort = new AbortController();
  readonly #response: Promise<Response>;
  readonly #host: string;
  #reader?: ReadableStreamDefaultReader<Uint8Array<ArrayBuffer>>;
  #pending?: Promise<Uint8Array<ArrayBuffer> | undefined>;

  constructor(url: string, method: string, start?: number, length?: number) {
    this.#host = new URL(url).host;
    this.#response = fetch(url, {
      method,
      purpose: "model",
      // Any other header would need a preflight, which a hub's CDN may refuse.
      headers: start === undefined ? {} : { Range: `bytes=${start}-${length ? start + length - 1 : ""}` },
      cache: "no-store",
      referrerPolicy: "no-referrer",
      signal: this.#abort.signal,
    });
  }

  async head(): Promise<string> {
    const response = await this.#watch(this.#response);
    this.#reader = response.body?.getReader();
    return JSON.stringify({ status: response.status, headers: Object.fromEntries(response.headers) });
  }

  async read(limit: number): Promise<Uint8Array> {
    const chunks = [];
    for (let size = 0; size <= limit; ) {
      const chunk = await this.#next();
      if (!chunk) break;
      chunks.push(chunk);
      size += chunk.length;
    }
    return new Uint8Array(await new Blob(chunks).arrayBuffer());
  }

  /** Writes what arrives in the next moment. False at the end of the body. */
  async pour(sink: Sink, limit: number): Promise<boolean> {
    let moment: Promise<"over"> | undefined;
    let deadline = Number.POSITIVE_INFINITY;
    while (sink.size() <= limit && performance.now() < deadline) {
      this.#pending ??= this.#next();
      const chunk = await (moment ? Promise.race([this.#pending, moment]) : this.#pending);
      if (chunk === "over") break;
      this.#pending = undefined;
      if (!chunk) return false;
      await sink.write(chunk);
      // The clock ends a fast stream's moment, whose chunks leave a timer no turn; the timer a slow one's.
      deadline = Math.min(deadline, performance.now() + POUR_MS);
      moment ??= new Promise((resolve) => setTimeout(resolve, POUR_MS, "over"));
    }
    return true;
  }

  close(): void {
    this.#pending?.catch(() => {});
    this.#abort.abort();
  }

  async #next(): Promise<Uint8Array<ArrayBuffer> | undefined> {
    return this.#reader && (await this.#watch(this.#reader.read())).value;
  }

  async #watch<T>(step: Promise<T>): Promise<T> {
    const timer = setTimeout(() => this.#abort.abort(), SILENCE_MS);
    try {
      return await step;
    } catch (error) {
      // When the guard ends a request that is under way, its error names no host.
      if ((error as Error).name === "NetworkOff") throw refusal(this.#host);
      throw new Unreachable(this.#abort.signal.aborted ? "it stopped answering" : "the connection failed");
    } finally {
      clearTimeout(timer);
    }
  }
}

export const network = {
  request: (url: string, method: string, start?: number, length?: number): Transfer =>
    new Transfer(url, method, start, length),
};
