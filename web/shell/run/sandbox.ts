/**
 * Runs code where the browser keeps it from the network, the chats and the model.
 *
 * The frame has an origin of its own, which has no storage and shares no channel with the page. Its policy,
 * which its worker inherits, allows no request. Taking the frame away ends the worker and any that it began.
 */

import runtime from "../../generated/runtime.json";
import workerUrl from "../../worker/sandbox.ts?worker&url";
import frameScript from "./frame.js?raw";
import type { Job, Report } from "./messages";

export const TIME_LIMIT_S = 30;
const START_LIMIT_S = 120;
/** Python bounds its reports, but the code can reach all that Python can. In UTF-16 units, of all of them. */
const REPORT_LIMIT = 100_000;
const POLICY = [
  "default-src 'none'",
  "script-src 'unsafe-inline' 'wasm-unsafe-eval' blob:",
  "worker-src blob:",
  "connect-src blob:",
].join("; ");

export interface Run {
  /** `failed` is the code's own error; `crashed` is the interpreter's, and `unstarted` the site's. */
  state: "starting" | "running" | "finished" | "failed" | "crashed" | "unstarted" | "stopped" | "timeout";
  output: string;
  /** More was printed than `output` holds. */
  cut: boolean;
  error: string;
}

export const active = (run: Run | null): boolean => run?.state === "starting" || run?.state === "running";

async function bytes(path: string): Promise<ArrayBuffer> {
  const response = await fetch(path);
  if (!response.ok) throw new Error(`${path}: HTTP ${response.status}`);
  return response.arrayBuffer();
}

/** The service worker serves the page and not the frame, so the page does the fetching. */
async function jobFor(code: string): Promise<Job> {
  const pyodide = ["mjs", "asm.mjs", "asm.wasm"].map((end) => `${runtime.pyodide}pyodide.${end}`);
  const paths = [workerUrl, ...pyodide, runtime.stdlib, ...runtime.groups.maths];
  const [worker, loader, module, binary, stdlib, ...wheels] = await Promise.all(paths.map(bytes));
  return {
    code,
    worker,
    loader,
    runtime: module,
    binary,
    stdlib,
    wheels,
    lock: JSON.stringify(runtime.lock),
  };
}

function openFrame(): HTMLIFrameElement {
  const frame = document.createElement("iframe");
  frame.sandbox.add("allow-scripts");
  frame.hidden = true;
  frame.srcdoc = `<meta http-equiv="Content-Security-Policy" content="${POLICY}"><script>${frameScript}</script>`;
  return document.body.appendChild(frame);
}

/** Starts `code` in a new interpreter, and tells `show` of each change. Returns the function that stops it. */
export function start(code: string, show: (run: Run) => void): () => void {
  const frame = openFrame();
  const { port1: reports, port2 } = new MessageChannel();
  let run: Run = { state: "starting", output: "", cut: false, error: "" };
  let timer = setTimeout(() => change({ state: "unstarted" }), START_LIMIT_S * 1000);
  let room = REPORT_LIMIT;

  function change(part: Partial<Run>): void {
    if (!active(run)) return;
    run = { ...run, ...part };
    if (!active(run)) {
      clearTimeout(timer);
      reports.close();
      frame.remove();
    }
    show(run);
  }

  function receive(report: Report): void {
    const text = "text" in report ? String(report.text) : "";
    room -= Math.max(1, text.length);
    if (room < 0) change({ state: "crashed", cut: true });
    else if (report.kind === "output") change({ output: run.output + text });
    else if (report.kind === "cut") change({ cut: true });
    else if (report.kind === "finished") change({ state: "finished" });
    else if (report.kind === "failed") change({ state: "failed", error: text });
    else if (report.kind === "started" && run.state === "starting") {
      clearTimeout(timer);
      timer = setTimeout(() => change({ state: "timeout" }), TIME_LIMIT_S * 1000);
      change({ state: "running" });
    } else change({ state: run.state === "starting" ? "unstarted" : "crashed", error: text });
  }

  reports.onmessage = ({ data }) => receive(Object(data));
  const loaded = new Promise((resolve) => frame.addEventListener("load", resolve));
  Promise.all([jobFor(code), loaded])
    .then(([job]) =>
      frame.contentWindow?.postMessage(job, "*", [port2, job.binary, job.stdlib, ...job.wheels]),
    )
    .catch((cause) => change({ state: "unstarted", error: String(cause) }));
  show(run);
  return () => change({ state: "stopped" });
}
