/** Requests to an OpenAI-compatible server. Python gets whole SSE frames, however the bytes were cut. */

import { createParser } from "eventsource-parser";
import { isAppleWebKit } from "../engine/serial";
import { base } from "../site";

/** Characters that one frame, or a body that is read whole, may have. */
const LIMIT = 4_000_000;

/** A browser gives no cause for a failed request. That a secure page asked for plain HTTP is one that we can see. */
function explained(error: Error, url: string): Error {
  if (error.name !== "TypeError" || !base.startsWith("https:") || !url.startsWith("http:")) return error;
  const name = isAppleWebKit(navigator.userAgent) ? "MixedContentInWebKit" : "MixedContent";
  return Object.assign(new Error(error.message), { name });
}

class Exchange {
  readonly #abort = new AbortController();
  readonly #response: Promise<Response>;
  readonly #frames: string[] = [];
  readonly #parser = createParser({ maxBufferSize: LIMIT, onEvent: ({ data }) => this.#frames.push(data) });
  /** What `frames` has read, until that turns out to be a stream. */
  #unframed: string | null = "";
  #reader?: ReadableStreamDefaultReader<string>;

  constructor(url: string, key?: string, body?: string) {
    this.#response = fetch(url, {
      method: body ? "POST" : "GET",
      purpose: "server",
      headers: {
        ...(body && { "Content-Type": "application/json" }),
        ...(key && { Authorization: `Bearer ${key}` }),
      },
      body,
      // The conversation goes to the server that the user chose, and to no other.
      redirect: "error",
      credentials: "omit",
      cache: "no-store",
      referrerPolicy: "no-referrer",
      signal: this.#abort.signal,
    }).catch((error) => Promise.reject(explained(error, url)));
  }

  async status(): Promise<number> {
    const response = await this.#response;
    this.#reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
    return response.status;
  }

  async text(): Promise<string> {
    let text = this.#unframed ?? "";
    while (text.length < LIMIT) {
      const read = await this.#reader?.read();
      if (!read || read.done) break;
      text += read.value;
    }
    return text;
  }

  /** As JSON: the data of the frames that the next read completes, or null at the end. */
  async frames(): Promise<string> {
    const read = await this.#reader?.read();
    if (!read || read.done) return "null";
    this.#parser.feed(read.value);
    if (this.#frames.length) this.#unframed = null;
    else if (this.#unframed !== null && this.#unframed.length < LIMIT) this.#unframed += read.value;
    return JSON.stringify(this.#frames.splice(0));
  }

  close(): void {
    this.#response.catch(() => {});
    this.#abort.abort();
  }
}

export const server = {
  exchange: (url: string, key?: string, body?: string): Exchange => new Exchange(url, key, body),
};
