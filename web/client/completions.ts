/** `chat.completions` and `embeddings`, over a `fetch`. */

import { EventSourceParserStream } from "eventsource-parser/stream";
import { TabthinkError } from "./errors";
import type {
  ChatCompletionChunk,
  ChatCompletionRequest,
  Completions,
  EmbeddingRequest,
  Embeddings,
  RequestOptions,
} from "./types";

export function completionsOver(fetch: typeof globalThis.fetch): Completions {
  async function create(request: ChatCompletionRequest, { signal }: RequestOptions = {}) {
    const response = await fetch("/v1/chat/completions", {
      method: "POST",
      body: JSON.stringify(request),
      signal,
    });
    return response.ok && request.stream ? chunksOf(response, signal) : checked(await response.json());
  }
  return { create } as Completions;
}

export function embeddingsOver(fetch: typeof globalThis.fetch): Embeddings {
  async function create(request: EmbeddingRequest, { signal }: RequestOptions = {}) {
    const response = await fetch("/v1/embeddings", { method: "POST", body: JSON.stringify(request), signal });
    return checked(await response.json());
  }
  return { create };
}

function checked<T extends { error?: { message: string; code: string; param: string | null } }>(value: T): T {
  if (value.error) throw new TabthinkError(value.error.message, value.error.code, value.error.param);
  return value;
}

async function* chunksOf(
  response: Response,
  signal?: AbortSignal | null,
): AsyncGenerator<ChatCompletionChunk> {
  const text = (response.body as ReadableStream<BufferSource>).pipeThrough(new TextDecoderStream());
  // Safari cannot iterate over a stream.
  const events = text.pipeThrough(new EventSourceParserStream()).getReader();
  try {
    for (let event = await events.read(); !event.done; event = await events.read()) {
      signal?.throwIfAborted();
      if (event.value.data !== "[DONE]") yield checked(JSON.parse(event.value.data));
    }
  } finally {
    // Leaving the loop early stops the reply.
    events.cancel().catch(() => {});
  }
}
