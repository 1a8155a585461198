// Sends requests straight to the engine, with no Python and no page. tools/bench/engine.py writes the task.
import { report } from "./driver.js";

export const scenarios = {
  async engine() {
    const { files, graph, requests } = await (await fetch("/task.json", { cache: "no-store" })).json();
    const root = await navigator.storage.getDirectory();
    for (const file of files) {
      const handle = await root.getFileHandle(file, { create: true });
      await (await fetch(`/files/${file}`, { cache: "no-store" })).body.pipeTo(await handle.createWritable());
    }
    const worker = new Worker("../engine.js", { type: "module" });
    const ask = (request, buffers) =>
      new Promise((resolve, reject) => {
        worker.onmessage = ({ data }) => {
          const { error, value = null } = JSON.parse(data);
          if (error) reject(new Error(`${request.op}: ${error}`));
          else resolve(value);
        };
        worker.postMessage({ request: JSON.stringify({ id: 0, ...request }), buffers });
      });
    const answers = [await ask(requests[0], [Uint8Array.from(atob(graph), (byte) => byte.charCodeAt(0))])];
    for (const request of requests.slice(1)) answers.push(await ask(request));
    await report({ answers, quiet: true });
  },
};
