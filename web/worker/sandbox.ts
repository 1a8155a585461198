// dist/sandbox.js: runs one code block. It is started from a blob, in a frame that can fetch nothing, so all
// that Python needs arrives in the one message.
import type { loadPyodide } from "pyodide";
import chart from "../../py_worker/tabthink/sandbox/chart.py?raw";
import surroundings from "../../py_worker/tabthink/sandbox/surroundings.py?raw";
import script from "../../py_worker/tabthink/script.py?raw";
import type { Job, Report } from "../shell/run/messages";
import { onFatal } from "./fatal";

const PREPARE = `
import site
place_files((name, data.to_bytes()) for name, data in files())
figures = Figures(draw, chart)
sys.meta_path[:0] = [Unpacker(compiled, site.getsitepackages()[0]), figures]
`;

const address = (bytes: ArrayBuffer, type = "text/javascript") =>
  URL.createObjectURL(new Blob([bytes], { type }));

async function run(job: Job, report: (report: Report) => void): Promise<void> {
  const [loader, runtime] = await Promise.all(
    [job.loader, job.runtime].map((bytes) => import(/* @vite-ignore */ address(bytes))),
  );
  const pyodide = await (loader.loadPyodide as typeof loadPyodide)({
    // Pyodide adds the binary's name to this, and a fragment leaves the address what it was.
    indexURL: `${address(job.binary, "application/wasm")}#`,
    stdLibURL: address(job.stdlib, "application/zip"),
    createPyodideModule: runtime.default,
    lockFileContents: job.lock,
  });
  onFatal(pyodide, (cause) => report({ kind: "crashed", text: String(cause) }));
  // Python imports from the archives as they are, so code that wants no SymPy does not wait for it.
  job.wheels.forEach((bytes, at) => {
    pyodide.FS.writeFile(`/lib/${at}.zip`, new Uint8Array(bytes), { canOwn: true });
    pyodide.runPython(`import sys; sys.path.append("/lib/${at}.zip")`);
  });
  const compiled = job.compiled.map((bytes, at) => {
    pyodide.FS.writeFile(`/lib/compiled-${at}.zip`, new Uint8Array(bytes), { canOwn: true });
    return `/lib/compiled-${at}.zip`;
  });
  const globals = pyodide.toPy({
    code: job.code,
    echo: job.echo,
    compiled,
    files: () => job.files,
    draw: (text: string) => report({ kind: "figure", text }),
    show: (text: string) => report({ kind: "output", text }),
    on_cut: () => report({ kind: "cut" }),
  });
  for (const source of [script, surroundings, chart, PREPARE]) pyodide.runPython(source, { globals });
  report({ kind: "started" });
  // Only a call that may suspend lets the code use `asyncio.run`.
  const error = await pyodide.runPythonAsync("run(code, show, on_cut, figures.flush, echo)", { globals });
  report(error ? { kind: "failed", text: error } : { kind: "finished" });
}

self.onmessage = ({ data, ports: [port] }) => {
  const report = (message: Report) => port.postMessage(message);
  run(data, report).catch((cause) => report({ kind: "crashed", text: String(cause) }));
};
