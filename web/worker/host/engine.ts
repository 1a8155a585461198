// The engine runs in a worker of its own. Ending that worker is the one sure way to free the GPU, or to
// go on after ONNX Runtime aborts; and Python stays free to take messages while a step runs.
import type { Answer, Request } from "../engine/messages";
import { startPackaged } from "../packaged";
import { packaged } from "../site";

let hasStarted = false;
/** A thread that waits to be the first engine. */
let spare: Worker | undefined;

function thread(): Worker {
  hasStarted = true;
  return packaged
    ? startPackaged(packaged, "engine.js")
    : new Worker(new URL("../engine.ts", import.meta.url), { type: "module" });
}

/** Gives the first engine a head start. If that fails, the engine starts afresh and reports the cause itself. */
export function prepare(device: "webgpu" | "wasm"): void {
  if (hasStarted) return;
  spare = thread();
  spare.onmessage = spare.onerror = (event: Event) => {
    event.preventDefault();
    spare?.terminate();
    spare = undefined;
  };
  spare.postMessage({ request: JSON.stringify({ op: "prepare", device } satisfies Request) });
}

/** Starts an engine. `listen` gets each answer as JSON text, in the order of the requests. */
export function start(listen: (answer: string) => void) {
  const worker = spare ?? thread();
  spare = undefined;
  worker.onmessage = ({ data }) => listen(data);
  worker.onerror = (event) => {
    event.preventDefault();
    listen(JSON.stringify({ error: event.message ?? "The engine's script did not load." } satisfies Answer));
  };
  return {
    send: (request: string, buffers?: Uint8Array[]) => worker.postMessage({ request, buffers }),
    close() {
      worker.onmessage = worker.onerror = null;
      worker.terminate();
    },
  };
}
