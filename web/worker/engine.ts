// dist/engine.js: runs one model for Python, a request at a time. Results are awaited apart from the work,
// so that the next step is on its way to the GPU before the last token is back.
import type { Plan } from "../generated/engine";
import { watchingMemory } from "./engine/buffers";
import { guardSubmissions, openDevice } from "./engine/device";
import { GpuSampler } from "./engine/gpu-sampler";
import { KernelEngine } from "./engine/kernel-engine";
import type { Answer, Engine, Pending, Request } from "./engine/messages";
import { Poller } from "./engine/poller";
import { RuntimeEngine } from "./engine/runtime-engine";
import { openSession, startRuntime } from "./engine/session";
import { compareWidths, profile, streams, time } from "./engine/trial";

/** Stands for the width of the logits where a graph does not say. */
const USUAL_VOCABULARY = 32768;

let plan: Plan;
let gpu: GPUDevice | undefined;
let earlyDevice: Promise<GPUDevice> | undefined;
let engine: Engine;
let sampler: GpuSampler;
let working: Promise<unknown> = Promise.resolve();
/** Of the latest prefill. */
let abandoning = new AbortController();
const poller = new Poller();

const post = (answer: Answer) => self.postMessage(JSON.stringify(answer));
const fail = (cause: unknown, lost = false) => post({ error: String(cause), lost });

async function open(graph: Uint8Array, request: Extract<Request, { op: "open" }>): Promise<Pending> {
  const started = performance.now();
  plan = request.plan;
  const notes = request.device === "webgpu" ? guardSubmissions(fail) : {};
  const opened = plan.kernels ? undefined : await openSession(graph, plan, request.device, fail);
  gpu = opened ? opened.gpu : await (earlyDevice ?? openDevice(fail));
  if (gpu) {
    if (await poller.attach(gpu))
      notes.polling = "on, as this browser reports the GPU's results on a slow timer";
    sampler = new GpuSampler(gpu, plan.logitsType, plan.kernels ? 4 : 1);
  }
  if (opened) engine = new RuntimeEngine(opened, plan, sampler);
  else {
    const own = await KernelEngine.open(gpu as GPUDevice, plan, sampler, request.chunkKind);
    [engine, notes.prompts] = [own, own.chunkKind];
  }
  const start = `${Math.round(performance.now() - started)} ms for the weights`;
  return { result: { ...notes, ...opened?.notes, start } };
}

/** The requests that only our kernels take. */
async function tryKernels(own: KernelEngine, request: Request): Promise<Pending> {
  const refusal = (compiling: Promise<void>) => ({ result: compiling.then(() => "", String) });
  const { passes, states, kernels } = own;
  switch (request.op) {
    case "compile":
      return refusal(own.compile(request.kind, request.rows));
    case "compile_layout": {
      const kernel = kernels.kernels[request.kernel];
      return refusal(passes.compileLayout(kernel, kernel.layouts[request.layout]));
    }
    case "streams":
      return { result: await states.sparing(() => streams(own)).catch(String) };
    case "compare_widths":
      return { result: await states.sparing(() => compareWidths(own, request.widths)) };
    case "choose_chunk":
      own.chunkKind = request.kind;
      return { result: null };
    case "choose_layout":
      return { result: passes.choose(request.kernel, request.layout) };
    case "time": {
      const { kernel } = kernels.passes[request.kind][request.launches[0]];
      if (request.layout !== undefined) passes.choose(kernel, request.layout);
      const result = await time(own, request.kind, request.launches, request.rows);
      if (request.usual !== undefined) passes.choose(kernel, request.usual);
      return { result };
    }
    case "profile":
      return { result: await profile(own, request.kind, request.rows, request.position) };
  }
  throw new Error(`There is no request named ${request.op}.`);
}

/** `buffers` holds the graph to open, or the masks of a step's rows. */
async function perform(
  request: Request,
  signal: AbortSignal,
  buffers?: Uint8Array<ArrayBuffer>[],
): Promise<Pending> {
  switch (request.op) {
    case "prepare":
      if (request.device === "webgpu") earlyDevice = openDevice(fail);
      return { result: await (earlyDevice ?? startRuntime()) };
    case "open":
      return open(buffers?.[0] as Uint8Array, request);
    case "grow":
      return { result: await engine.grow(request.pages) };
    case "arrange":
      return { result: engine.arrange(request.slot, request.pages, request.source, request.length) };
    case "save":
    case "restore":
      return { result: engine[request.op](request.slot, request.checkpoint) };
    case "prefill":
      return watchingMemory(gpu, () => engine.prefill(request.slot, request.ids, request.position, signal));
    case "step":
      for (const [index, { draw }] of request.rows.entries()) draw.mask = buffers?.[index];
      return engine.step(request.rows);
    case "logits":
      return { result: Array.from(await engine.takeLogits()) };
    case "compare_samplers":
      return { result: await sampler.compare(request.draws, plan.vocabulary || USUAL_VOCABULARY) };
    case "sample_on_cpu":
      sampler.onCpu = true;
      return { result: null };
    default:
      return tryKernels(engine as KernelEngine, request);
  }
}

self.onmessage = async ({ data }: MessageEvent<{ request: string; buffers?: Uint8Array<ArrayBuffer>[] }>) => {
  const request: Request = JSON.parse(data.request);
  if (request.op === "abandon") return abandoning.abort();
  if (request.op === "ping") return post({ id: request.id as number, value: null });
  if (request.op === "prefill") abandoning = new AbortController();
  const { signal } = abandoning;
  const work = working.then(() => perform(request, signal, data.buffers));
  working = work;
  try {
    const value = await poller.during(work.then(({ result }) => result));
    if (request.id !== undefined) post({ id: request.id, value });
  } catch (cause) {
    // A lost device makes reads fail before it says that it is lost: give it a moment to say so.
    setTimeout(fail, 100, cause);
  }
};
