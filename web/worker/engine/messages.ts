// What passes between Python's BrowserEngine and dist/engine.js.
import type { Draw, Plan } from "../../generated/ports";

export type Request =
  | { op: "open"; plan: Plan; device: "webgpu" | "wasm" }
  | { op: "prefill"; ids: number[]; position: number }
  | { op: "sample"; draw: Draw }
  | { op: "step"; position: number; draw: Draw }
  | { op: "memory" };

/** One for each request, in order. An error ends the engine, and may come unasked. */
export type Answer = { value: unknown } | { error: string; lost?: boolean };
