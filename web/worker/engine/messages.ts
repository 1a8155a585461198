// What passes between Python's BrowserEngine and dist/engine.js. ports.py says what the calls of an engine mean.
import type { Draw, Plan, Row, Scored } from "../../generated/ports";

/** How a step is computed: by ONNX Runtime's graph capture, or by our kernels, so many rows at a time. */
export type Way = "capture" | number;

export type Request = { id?: number } & (
  | { op: "open"; plan: Plan; device: "webgpu" | "wasm" }
  // May come ahead of `open`, which is then quicker.
  | { op: "prepare"; device: "webgpu" | "wasm" }
  | { op: "grow"; pages: number }
  | { op: "arrange"; slot: number; pages: number[]; source: number; length: number }
  | { op: "prefill"; slot: number; ids: number[]; position: number }
  // These two do not wait their turn. The answer to a ping shows that the thread has started.
  | { op: "abandon" }
  | { op: "ping" }
  | { op: "step"; rows: Row[] }
  // For tests and benchmarks: those of the last step's first row.
  | { op: "logits" }
  // These two are for WebGPU alone.
  | { op: "compare_samplers"; draws: Draw[] }
  | { op: "sample_on_cpu" }
  // And these for its fast path.
  | { op: "compile"; rows: number }
  // Its answer is null if the kernels do not compile.
  | { op: "trial"; rows: Row[]; ways: Way[]; repeats: number }
  | { op: "use_kernels" }
  | { op: "profile"; rows: Row[] }
);

/** One for each request that has an id, as soon as it is ready. An error ends the engine, and may come unasked. */
export type Answer = { id: number; value: unknown } | { error: string; lost?: boolean };

/** Work that has been handed over. `result` may be a promise, which the next request does not wait for. */
export interface Pending<T = unknown> {
  result: T | Promise<T>;
}

export type Pick = number | Scored;

export const tokenOf = (pick: Pick): number => (typeof pick === "number" ? pick : pick.tokens[0]);

export interface Engine {
  grow(pages: number): Promise<boolean>;
  arrange(slot: number, pages: number[], source: number, length: number): void;
  prefill(slot: number, ids: number[], position: number, signal: AbortSignal): Promise<Pending>;
  step(rows: Row[]): Promise<Pending<Pick[]>>;
  takeLogits(rows: number): Promise<Float32Array>;
}
