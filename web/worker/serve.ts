// Starts Python, and passes messages both ways as JSON text.
import type { WorkerError } from "../generated/protocol";
import { onFatal } from "./fatal";
import { startPython } from "./python";

function fail(code: string, data: string, cause: unknown): void {
  // Chromium's stack begins with the message, and those of other browsers lack it.
  const details = `${cause}\n${(cause as Error)?.stack?.replace(String(cause), "") ?? ""}`.trim();
  self.postMessage({ status: "error", code, data, details } satisfies WorkerError);
}

function crash(cause: unknown): void {
  fail(
    "worker_crashed",
    "Python stopped working in this tab. Reload the page if it does not recover.",
    cause,
  );
}

async function start(host: object, module: string): Promise<(message: string) => void> {
  const { pyodide, require } = await startPython();
  onFatal(pyodide, crash);
  pyodide.registerJsModule("tabthink_host", {
    ...host,
    require,
    post: (event: string) => self.postMessage(JSON.parse(event)),
  });
  return pyodide.runPython(`from ${module} import start; start()`);
}

/** Python sees `host` as `tabthink_host`. The `start` of its `module` gives the function that takes each message. */
export function serve(host: object, module: string): void {
  const started = start(host, module);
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
}
