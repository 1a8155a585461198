// dist/engine.js: runs one model for Python, a request at a time. Results are awaited apart from the work,
// so that the next step is on its way to the GPU before the last token is back.
import type { Plan } from "../generated/ports";
import { watchingMemory } from "./engine/buffers";
import { FixedEngine } from "./engine/fixed";
import { GpuSampler } from "./engine/gpu-sampler";
import { GrowingEngine } from "./engine/growing";
import type { Answer, Engine, Pending, Request } from "./engine/messages";
import { Poller } from "./engine/poller";
import { type Opened, openSession, startRuntime } from "./engine/session";
import { profile, trial } from "./engine/trial";

let opened: Opened;
let engine: Engine;
let sampler: GpuSampler;
let working: Promise<unknown> = Promise.resolve();
/** Of the latest prefill. */
let abandoning = new AbortController();
const poller = new Poller();

const post = (answer: Answer) => self.postMessage(JSON.stringify(answer));
const fail = (cause: unknown, lost = false) => post({ error: String(cause), lost });

async function open(graph: Uint8Array, plan: Plan, device: "webgpu" | "wasm"): Promise<Pending> {
  const started = performance.now();
  opened = await openSession(graph, plan, device, fail);
  const { gpu, notes } = opened;
  const sessionMade = performance.now();
  if (gpu) {
    if (await poller.attach(gpu))
      notes.polling = "on, as this browser reports the GPU's results on a slow timer";
    sampler = new GpuSampler(gpu, plan.logitsType);
  }
  engine =
    gpu && plan.path === "fast"
      ? await FixedEngine.open(opened, gpu, plan, sampler)
      : new GrowingEngine(opened, plan, sampler);
  const [session, weights] = [sessionMade - started, performance.now() - sessionMade].map(Math.round);
  return { result: { ...notes, start: `${session} ms for the session, ${weights} ms for buffers` } };
}

async function prefill(slot: number, ids: number[], position: number, signal: AbortSignal): Promise<Pending> {
  const { maxChunk } = opened;
  const pending = await engine.prefill(slot, ids.slice(0, maxChunk), position, signal);
  if (ids.length <= maxChunk || signal.aborted) return pending;
  return prefill(slot, ids.slice(maxChunk), position + maxChunk, signal);
}

/** `buffers` holds the graph to open, or the masks of a step's rows. */
async function perform(
  request: Exclude<Request, { op: "abandon" | "ping" }>,
  signal: AbortSignal,
  buffers?: Uint8Array<ArrayBuffer>[],
): Promise<Pending> {
  const fixed = engine as FixedEngine;
  switch (request.op) {
    case "prepare":
      return { result: await startRuntime(request.device) };
    case "open":
      return open(buffers?.[0] as Uint8Array, request.plan, request.device);
    case "grow":
      return { result: await engine.grow(request.pages) };
    case "arrange":
      return { result: engine.arrange(request.slot, request.pages, request.source, request.length) };
    case "prefill":
      return watchingMemory(opened.gpu, () => prefill(request.slot, request.ids, request.position, signal));
    case "step":
      for (const [index, { draw }] of request.rows.entries()) draw.mask = buffers?.[index];
      return engine.step(request.rows);
    case "logits":
      return { result: Array.from(await engine.takeLogits(1)) };
    case "compare_samplers":
      return { result: await sampler.compare(request.draws, opened.vocabulary) };
    case "sample_on_cpu":
      sampler.onCpu = true;
      return { result: null };
    case "compile":
      return { result: fixed.compile(request.rows) };
    case "trial":
      if (await fixed.compile(1)) return { result: null };
      return { result: await trial(fixed, request.rows, request.ways, request.repeats) };
    case "use_kernels":
      fixed.useKernels = true;
      return { result: null };
    case "profile":
      return { result: await profile(fixed, request.rows) };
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
