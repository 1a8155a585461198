// The engine runs in a worker of its own. Ending that worker is the one sure way to free the GPU, or to
// go on after ONNX Runtime aborts; and Python stays free to take messages while a step runs.
import type { Answer } from "../engine/messages";
import { startPackaged } from "../packaged";
import { packaged } from "../site";

/** Starts an engine. `listen` gets each answer as JSON text, in the order of the requests. */
export function start(listen: (answer: string) => void) {
  const worker = packaged
    ? startPackaged(packaged, "engine.js")
    : new Worker(new URL("../engine.ts", import.meta.url), { type: "module" });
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
