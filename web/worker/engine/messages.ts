// What passes between Python's BrowserEngine and dist/engine.js.
import type { Draw, Plan } from "../../generated/ports";

export type Request =
  | { op: "open"; plan: Plan; device: "webgpu" | "wasm" }
  | { op: "prefill"; ids: number[]; position: number }
  | { op: "sample"; draw: Draw }
  | { op: "step"; position: number; draw: Draw }
  // These three are for the fast path on WebGPU alone.
  | { op: "trial"; token: number; position: number; steps: number }
  | { op: "use_kernels"; on: boolean }
  | { op: "profile"; position: number };

/** One for each request, in order. An error ends the engine, and may come unasked. */
export type Answer = { value: unknown } | { error: string; lost?: boolean };

/** Work that has been handed over. `result` may be a promise, which the next request does not wait for. */
export interface Pending {
  result: unknown;
}

export interface Engine {
  prefill(ids: number[], position: number): Promise<Pending>;
  /** Feeds the token that was picked last. */
  feed(position: number): Promise<void>;
  sample(draw: Draw): Pending;
}

/** As `NOT_FINITE` in ports.py. */
export const NOT_FINITE = -1;
