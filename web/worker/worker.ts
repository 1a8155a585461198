// dist/worker.js: starts Python and passes messages both ways as JSON text.
import type { WorkerError } from "../generated/protocol";
import { onFatal } from "./fatal";
import { host } from "./host";
import { startPython } from "./python";

function fail(code: string, data: string, cause: unknown): void {
  self.postMessage({ status: "error", code, data, details: String(cause) } satisfies WorkerError);
}

function crash(cause: unknown): void {
  fail(
    "worker_crashed",
    "Python stopped working in this tab. Reload the page if it does not recover.",
    cause,
  );
}

async function start(): Promise<(message: string) => void> {
  const { pyodide, require } = await startPython();
  onFatal(pyodide, crash);
  pyodide.registerJsModule("tabthink_host", {
    ...host,
    require,
    post: (event: string) => self.postMessage(JSON.parse(event)),
  });
  return pyodide.runPython("from tabthink.browser.main import start; start()");
}

const started = start();
started.catch(crash);

// Messages that come early wait on the same promise, which keeps their order.
self.onmessage = ({ data }) => {
  try {
    const message = JSON.stringify(data ?? null);
    started.then((receive) => receive(message)).catch(crash);
  } catch (cause) {
    fail("bad_message", "A message must hold only JSON values.", cause);
  }
};
