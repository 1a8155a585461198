// What passes between Python's BrowserEngine and dist/engine.js. engine/port.py says what the calls of an engine mean.
import type { Draw, Plan, Row, Scored } from "../../generated/engine";

export type Request = { id?: number } & (
  | { op: "open"; plan: Plan; device: "webgpu" | "wasm"; chunkKind?: string }
  // May come ahead of `open`, which is then quicker.
  | { op: "prepare"; device: "webgpu" | "wasm" }
  | { op: "grow"; pages: number }
  | { op: "arrange"; slot: number; pages: number[]; source: number; length: number }
  | { op: "save" | "restore"; slot: number; checkpoint: number }
  | { op: "prefill"; slot: number; ids: number[]; position: number }
  // These two do not wait their turn. The answer to a ping shows that the thread has started.
  | { op: "abandon" }
  | { op: "ping" }
  | { op: "step"; rows: Row[] }
  // Those of the last step's first row.
  | { op: "logits" }
  // These two are for WebGPU alone.
  | { op: "compare_samplers"; draws: Draw[] }
  | { op: "sample_on_cpu" }
  // The rest are for our kernels. Where a kernel does not compile, these three answer with the reason.
  | { op: "compile"; kind: string; rows: number }
  | { op: "compile_layout"; kernel: number; layout: number }
  | { op: "streams" }
  | { op: "compare_widths"; widths: number[] }
  | { op: "choose_chunk"; kind: string }
  | { op: "choose_layout"; kernel: number; layout: number }
  // With a `layout`, the first launch's kernel takes that one for this timing alone, and then `usual` again.
  | { op: "time"; kind: string; launches: number[]; rows: number; layout?: number; usual?: number }
  | { op: "profile"; kind: string; rows: number; position: number }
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
  save(slot: number, checkpoint: number): void;
  restore(slot: number, checkpoint: number): void;
  prefill(slot: number, ids: number[], position: number, signal: AbortSignal): Promise<Pending>;
  step(rows: Row[]): Promise<Pending<Pick[]>>;
  takeLogits(): Promise<Float32Array>;
}
