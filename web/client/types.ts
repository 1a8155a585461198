/** The package's types. Requests and replies have the shapes of OpenAI's chat completions. */

export interface EngineOptions {
  /**
   * `owner/name` on the hub, or `owner/name:Q4_K_M` for a GGUF file by its type. The default is
   * DeepSeek-R1-Distill-Qwen-1.5B, a download of 1.4 GB.
   */
  model?: string;
  /** The base URL of the hub, which may be relative to the page. The default is Hugging Face. */
  hub?: string;
  /** One GGUF file's path in the repository, for a hub that lists nothing. */
  file?: string;
  device?: "webgpu" | "wasm";
  /** The precision of an ONNX file, or the form in which safetensors are kept. */
  dtype?: "q4f16" | "q4" | "q8" | "fp16" | "fp32";
  /** Room for a prompt and its reply, in tokens. */
  context?: number;
  onProgress?: (progress: Progress) => void;
  /** Calls off the loading. What was downloaded is kept for the next time. */
  signal?: AbortSignal;
}

export interface Progress {
  /** The stage, in words. */
  text: string;
  /** How much of the download is done, from 0 to 1. */
  progress: number;
  /** In bytes. */
  loaded: number;
  total: number;
}

export interface Engine {
  readonly model: string;
  readonly device: "webgpu" | "wasm";
  readonly dtype: string;
  readonly context: number;
  /** What a user should know, such as that the GPU is imitated in software. */
  readonly warnings: string[];
  readonly chat: { readonly completions: Completions };
  readonly embeddings: Embeddings;
  /** Answers OpenAI's `/chat/completions`, `/responses` and `/models`, under any base URL, without the network. */
  readonly fetch: (input: string | URL | Request, init?: RequestInit) => Promise<Response>;
  /** Frees the model's memory. Open and later requests fail with the code `engine_closed`. The files stay on disk. */
  unload(): Promise<void>;
}

export interface RequestOptions {
  /** Stops the reply. The call, or its stream, then throws the signal's reason. */
  signal?: AbortSignal | null;
}

export interface Completions {
  create(request: ChatCompletionRequest & { stream: true }, options?: RequestOptions): Promise<ChunkStream>;
  create(
    request: ChatCompletionRequest & { stream?: false | null },
    options?: RequestOptions,
  ): Promise<ChatCompletion>;
  create(request: ChatCompletionRequest, options?: RequestOptions): Promise<ChatCompletion | ChunkStream>;
}

/** Leaving the loop early stops the reply. */
export type ChunkStream = AsyncIterable<ChatCompletionChunk>;
export type JsonSchema = Record<string, unknown>;
export type Content = string | { type: "text"; text: string }[];

export type Message =
  | { role: "system" | "developer" | "user"; content: Content; name?: string }
  | { role: "assistant"; content?: Content | null; reasoning_content?: string; tool_calls?: ToolCall[] }
  | { role: "tool"; content: Content; tool_call_id: string };

export interface Tool {
  type: "function";
  function: { name: string; description?: string; parameters?: JsonSchema; strict?: boolean | null };
}

export interface ToolCall {
  id: string;
  type: "function";
  /** `arguments` is JSON that fits the tool's `parameters`. */
  function: { name: string; arguments: string };
}

export type ResponseFormat =
  | { type: "text" | "json_object" }
  | {
      type: "json_schema";
      json_schema: { name?: string; description?: string; schema?: JsonSchema; strict?: boolean | null };
    };

export interface ChatCompletionRequest {
  messages: Message[];
  /** The engine's own, if it is given at all. */
  model?: string;
  stream?: boolean | null;
  stream_options?: { include_usage?: boolean };
  response_format?: ResponseFormat;
  tools?: Tool[];
  tool_choice?: "none" | "auto" | "required" | { type: "function"; function: { name: string } };
  parallel_tool_calls?: boolean;
  /** The thought counts too. -1 is no limit but the context. */
  max_tokens?: number;
  max_completion_tokens?: number;
  stop?: string | string[];
  temperature?: number;
  top_p?: number;
  top_k?: number;
  min_p?: number;
  seed?: number;
  presence_penalty?: number;
  frequency_penalty?: number;
  repetition_penalty?: number;
  /** By token id. */
  logit_bias?: Record<string, number>;
  logprobs?: boolean;
  top_logprobs?: number;
  /** So many choices, up to 8, written together. */
  n?: number;
  /** Writes up to so many replies together, and gives the one whose final answer most share. */
  attempts?: number;
  /** Closes the thought after so many tokens. */
  thinking_budget?: number;
  reasoning_effort?: "none" | "minimal" | "low" | "medium" | "high" | "xhigh";
  enable_thinking?: boolean;
  /** Ends endless repetition, and closes the thought while there is still room to answer. */
  rescue?: boolean;
  /** False turns guessing ahead off. That changes the speed, and the text only at a near tie. */
  guess_ahead?: boolean;
  /** With `auto`, the oldest turns are left out of a conversation that is too long. */
  truncation?: "auto" | "disabled";
  continue_final_message?: boolean;
}

export interface TokenLogprob {
  token: string;
  logprob: number;
  bytes: number[];
  top_logprobs: Omit<TokenLogprob, "top_logprobs">[];
}

export type FinishReason = "stop" | "length" | "tool_calls";

interface Choice {
  index: number;
  logprobs: { content: TokenLogprob[]; reasoning_content?: TokenLogprob[] } | null;
  /** With `attempts`: `votes` of them share the final answer of this reply. */
  consensus?: { answer: string | null; votes: number; attempts: number; tied: boolean };
}

export interface Usage {
  prompt_tokens: number;
  completion_tokens: number;
  total_tokens: number;
  prompt_tokens_details: { cached_tokens: number };
  completion_tokens_details: { reasoning_tokens: number };
  dropped_messages?: number;
}

export interface ChatCompletion {
  id: string;
  object: "chat.completion";
  created: number;
  model: string;
  choices: (Choice & {
    message: {
      role: "assistant";
      content: string | null;
      reasoning_content?: string;
      tool_calls?: ToolCall[];
    };
    finish_reason: FinishReason;
  })[];
  usage: Usage;
}

export interface ChatCompletionChunk {
  id: string;
  object: "chat.completion.chunk";
  created: number;
  model: string;
  /** Empty in the chunk that has `usage`. */
  choices: (Choice & {
    delta: {
      role?: "assistant";
      content?: string;
      reasoning_content?: string;
      /** A call's first delta has its id and name. The `arguments` of all are to be joined. */
      tool_calls?: {
        index: number;
        id?: string;
        type?: "function";
        function: { name?: string; arguments: string };
      }[];
    };
    finish_reason: FinishReason | null;
  })[];
  usage?: Usage | null;
}

export interface EmbeddingRequest {
  input: string | string[];
  model?: string;
  encoding_format?: "float" | "base64";
}

export interface EmbeddingList<Vector = number[]> {
  object: "list";
  model: string;
  /** `truncated` is set for a text of which only the first 128 tokens were read. */
  data: { object: "embedding"; index: number; embedding: Vector; truncated?: true }[];
  usage: { prompt_tokens: number; total_tokens: number };
}

/** The first call downloads the embedding model, 480 MB, from the engine's hub. */
export interface Embeddings {
  create(
    request: EmbeddingRequest & { encoding_format: "base64" },
    options?: RequestOptions,
  ): Promise<EmbeddingList<string>>;
  create(request: EmbeddingRequest, options?: RequestOptions): Promise<EmbeddingList>;
}
