/**
 * Runs code where the browser keeps it from the network, the chats and the model.
 *
 * The frame has an origin of its own, which has no storage and shares no channel with the page. Its policy,
 * which its worker inherits, allows no request. Taking the frame away ends the worker and any that it began.
 */

import type { Attachment, CodeRun } from "../../generated/protocol";
import runtime from "../../generated/runtime.json";
import workerUrl from "../../worker/sandbox.ts?worker&url";
import { filesOf } from "./files";
import frameScript from "./frame.js?raw";
import type { Job, Report } from "./messages";
import { storedWheels } from "./packages";

export const TIME_LIMIT_S = 30;
const START_LIMIT_S = 120;
/** Python bounds its reports, but the code can reach all that Python can. In UTF-16 units, of all of them. */
const REPORT_LIMIT = 100_000;
/** Of all a run's figures, as `data:` addresses. */
const FIGURES_LIMIT = 3_000_000;
/** Only such an address is shown, and only in an `img`, where even SVG runs nothing and fetches nothing. */
export const FIGURE = /^data:image\/(?:png|svg\+xml);base64,[\w+/=]+$/;
const POLICY = [
  "default-src 'none'",
  "script-src 'unsafe-inline' 'wasm-unsafe-eval' blob:",
  "worker-src blob:",
  "connect-src blob:",
].join("; ");

export interface Run extends Omit<CodeRun, "code" | "state"> {
  state: CodeRun["state"] | "starting" | "running" | "unstarted";
}

type Task = Pick<Job, "code" | "echo"> & { attachments: Attachment[] };

export const active = (run: Run | null): boolean => run?.state === "starting" || run?.state === "running";

async function bytes(path: string): Promise<ArrayBuffer> {
  const response = await fetch(path);
  if (!response.ok) throw new Error(`${path}: HTTP ${response.status}`);
  return response.arrayBuffer();
}

/** Pyodide's packages bring the numpy that they were built with. Offline, numpy may not have been stored yet. */
async function compiledWheels(): Promise<ArrayBuffer[]> {
  const stored = await storedWheels().catch(() => []);
  return stored.length ? stored : Promise.all(runtime.groups.numpy.map(bytes)).catch(() => []);
}

/** The service worker serves the page and not the frame, so the page does the fetching. */
async function jobFor({ code, echo, attachments }: Task): Promise<Job> {
  const pyodide = ["mjs", "asm.mjs", "asm.wasm"].map((end) => `${runtime.pyodide}pyodide.${end}`);
  const paths = [workerUrl, ...pyodide, runtime.stdlib, ...runtime.groups.maths];
  const [worker, loader, module, binary, stdlib, ...wheels] = await Promise.all(paths.map(bytes));
  return {
    code,
    echo,
    worker,
    loader,
    runtime: module,
    binary,
    stdlib,
    wheels,
    compiled: await compiledWheels(),
    files: await filesOf(attachments),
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

/** Starts the code in a new interpreter, and tells `show` of each change. Returns the function that stops it. */
export function start(task: Task, show: (run: Run) => void): () => void {
  const frame = openFrame();
  const { port1: reports, port2 } = new MessageChannel();
  let run: Run = { state: "starting", output: "", cut: false, error: "", figures: [] };
  let timer = setTimeout(() => change({ state: "unstarted" }), START_LIMIT_S * 1000);
  let room = REPORT_LIMIT;
  let figuresRoom = FIGURES_LIMIT;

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

  function draw(figure: string): void {
    figuresRoom -= Math.max(figure.length, FIGURES_LIMIT / 50);
    if (figuresRoom < 0) change({ cut: true });
    else if (FIGURE.test(figure)) change({ figures: [...run.figures, figure] });
  }

  function receive(report: Report): void {
    const text = "text" in report ? String(report.text) : "";
    room -= report.kind === "figure" ? 1 : Math.max(1, text.length);
    if (room < 0) change({ state: "crashed", cut: true });
    else if (report.kind === "figure") draw(text);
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
  Promise.all([jobFor(task), loaded])
    .then(([job]) =>
      frame.contentWindow?.postMessage(job, "*", [
        port2,
        job.binary,
        job.stdlib,
        ...job.wheels,
        ...job.compiled,
      ]),
    )
    .catch((cause) => change({ state: "unstarted", error: String(cause) }));
  show(run);
  return () => change({ state: "stopped" });
}
