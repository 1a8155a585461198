// dist/reader.js: a Python of its own, which reads files and stores them. Ending this worker cancels that.
import { expose } from "comlink";
import { get, put, type Stored } from "./documents";
import { type Group, startPython } from "./python";
import type { Fault, Job, Outcome, Progress } from "./reader/jobs";
import { pdfiumCalls } from "./reader/pdfium";
import { startRecogniser } from "./reader/recogniser";

type Result = [answer: string, json: string, files: [string, Uint8Array<ArrayBuffer>][]];

/** What to report if the present job throws. */
let fault: Fault;
let onProgress: (progress: Progress) => void;
let recogniser: ReturnType<typeof startRecogniser> | undefined;

const started = startPython().then(async (python) => {
  python.pyodide.registerJsModule("tabthink_pdfium", pdfiumCalls(python.pyodide));
  await python.require("documents");
  return { ...python, entry: python.pyodide.pyimport("tabthink.documents.entry") };
});

function report(done: number, total: number, stage?: Progress["stage"]): void {
  onProgress({ done, total, stage });
}

async function install(group: Group): Promise<void> {
  fault = "unstarted";
  await (await started).require(group);
  fault = "unread";
}

/** Gives nothing if the models cannot be had. */
async function startRecognition() {
  recogniser ??= startRecogniser((done, total) => report(done, total, "downloading"));
  try {
    return (await Promise.all([recogniser, (await started).require("numpy")]))[0];
  } catch {
    recogniser = undefined;
  }
}

const bytesOf = async (blob: Blob) => new Uint8Array(await blob.arrayBuffer());

/** `kept` are the files that the document has already. */
async function store(result: { toJs(): Result; destroy(): void }, kept: Result[2] = []): Promise<Outcome> {
  const [answer, json, made] = result.toJs();
  result.destroy();
  const { attachment, failure } = JSON.parse(answer);
  if (failure) return { failure };
  fault = "unstored";
  const files: Stored["files"] = [...new Map([...kept, ...made])].map(([name, data]) => [
    name,
    new Blob([data]),
  ]);
  await put({ attachment, json: new Blob([json]), files });
  return { attachment };
}

async function run(job: Job): Promise<Outcome> {
  fault = "unstarted";
  const { entry } = await started;
  fault = "unread";
  if ("again" in job) {
    const stored = await get(job.again);
    if (!stored) return {};
    const files: Result[2] = await Promise.all(
      stored.files.map(async ([name, blob]) => [name, await bytesOf(blob)]),
    );
    const result = await entry.read_again(await stored.json.text(), files, install);
    return result ? store(result, files) : {};
  }
  if ("page" in job) {
    await Promise.all([install("pdf"), install("numpy")]);
    const result = entry.page_picture(await bytesOf(job.file), job.page);
    const [pixels, width]: [Uint8Array<ArrayBuffer>, number] = result.toJs();
    result.destroy();
    return { picture: new ImageData(new Uint8ClampedArray(pixels.buffer), width) };
  }
  const refusal = entry.refuse(job.name, job.file.size);
  if (refusal) return JSON.parse(refusal);
  const result = await entry.read(job.name, await bytesOf(job.file), install, report, startRecognition);
  return { ...(await store(result)), device: (await recogniser)?.device() };
}

const reader = {
  /** One job at a time. It never throws: a failure is an outcome too. */
  run(job: Job, listener?: typeof onProgress): Promise<Outcome> {
    onProgress = listener ?? (() => {});
    return run(job).catch(() => ({ fault }));
  },
};

export type ReaderFunctions = typeof reader;
expose(reader);
