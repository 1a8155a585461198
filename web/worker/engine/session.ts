// Loads the build of ONNX Runtime that suits the browser, and opens the graph with it.
import type * as Ort from "onnxruntime-web";
import { MAX_CHUNK, type Plan } from "../../generated/ports";
import runtime from "../../generated/runtime.json";
import { importModule, scriptUrl, siteUrl } from "../site";
import { isAppleWebKit, submitOneAtATime } from "./serial";
import { externalFiles } from "./weights";

export interface Opened {
  ort: typeof Ort;
  /** One, unless the graph comes in sections. */
  sessions: Ort.InferenceSession[];
  gpu?: GPUDevice;
  /** The most tokens that one pass has room for, and computes correctly. */
  maxChunk: number;
  /** The width of the logits, or a usual one if the graph does not say. */
  vocabulary: number;
  notes: Record<string, string>;
}

const BINARIES = { wasm: "", jspi: ".jspi", webgpu: ".asyncify" };

// A pool keeps spare buffers of every size that it has met, and creeps up by hundreds of megabytes. The fast path
// allocates only in prefill, and does without one; the plain path allocates for every token.
const CACHING = { fast: "lazyRelease", plain: "bucket" } as const;

// Sums in float16 can overflow.
const FLOAT32_SUMS = { "ep.webgpuexecutionprovider.enableMatmulFp32Accumulation": "1" };

// The top-level option would capture prefill too.
const CAPTURE = {
  "ep.webgpuexecutionprovider.enableGraphCapture": "1",
  "ep.webgpuexecutionprovider.maxNumPendingDispatches": "64",
};

/** Threads need an isolated page. Above four cores, half of them are taken: the rest tend to be slow or shared. */
function threadCount(): number {
  const cores = self.crossOriginIsolated ? navigator.hardwareConcurrency : 1;
  return Math.min(cores, Math.max(4, cores >> 1), 8);
}

/** An ONNX model, in base64, whose one node is y = Abs(x). */
const LEAST_MODEL = "CAo6JgoLCgF4EgF5IgNBYnMSAWdaCQoBeBIECgIIAWIJCgF5EgQKAggBQgQKABAV";

export async function loadRuntime(device: "webgpu" | "wasm") {
  const build = device === "wasm" ? "wasm" : "Suspending" in WebAssembly ? "jspi" : "webgpu";
  const ort = await importModule<typeof Ort>(`${runtime.ort}ort.${build}.min.mjs`);
  const binary = `${runtime.ort}ort-wasm-simd-threaded${BINARIES[build]}`;
  ort.env.wasm.wasmPaths = { mjs: await scriptUrl(`${binary}.mjs`), wasm: siteUrl(`${binary}.wasm`) };
  ort.env.wasm.numThreads = device === "wasm" ? threadCount() : 1;
  ort.env.logLevel = "error";
  return { ort, build };
}

/** The runtime starts with its first session. This one is on the CPU: on the GPU, it would settle the next's options. */
export async function startRuntime(device: "webgpu" | "wasm"): Promise<void> {
  const { ort } = await loadRuntime(device);
  const model = Uint8Array.from(atob(LEAST_MODEL), (character) => character.charCodeAt(0));
  await (await ort.InferenceSession.create(model, { executionProviders: ["wasm"] })).release();
}

/** `fail` hears of faults that no call reports: ONNX Runtime only logs a lost device or a GPU out of memory. */
export async function openSession(
  graph: Uint8Array,
  plan: Plan,
  device: "webgpu" | "wasm",
  fail: (cause: unknown, lost?: boolean) => void,
): Promise<Opened> {
  const { ort, build } = await loadRuntime(device);
  const externalData = plan.step ? [] : await externalFiles(plan);
  const vocabulary = plan.vocabulary || 32768;
  const notes: Record<string, string> = {
    runtime: `ONNX Runtime Web ${ort.env.versions.web}`,
    build: build === "webgpu" ? "asyncify" : build,
  };
  const common = { externalData, logSeverityLevel: 3 } as const;
  if (device === "wasm") {
    notes.threads = self.crossOriginIsolated
      ? `${threadCount()}`
      : "1: the page is not cross-origin isolated";
    return {
      ort,
      notes,
      vocabulary,
      maxChunk: plan.context,
      sessions: [await ort.InferenceSession.create(graph, { ...common, executionProviders: [device] })],
    };
  }

  const options: Ort.InferenceSession.SessionOptions = {
    ...common,
    executionProviders: [
      { name: device, validationMode: "disabled", storageBufferCacheMode: CACHING[plan.path] },
    ],
    preferredOutputLocation: "gpu-buffer",
    extra: { ...FLOAT32_SUMS, ...(plan.path === "fast" && CAPTURE) },
  };
  if (isAppleWebKit(navigator.userAgent)) {
    submitOneAtATime(fail);
    notes.submissions = "one at a time, as WebKit can hang with more";
  }
  const sessions = [];
  let start = 0;
  for (const size of plan.sections?.sizes ?? [graph.length]) {
    sessions.push(await ort.InferenceSession.create(graph.subarray(start, start + size), options));
    start += size;
  }
  // Tensors on a device of our own would fail to bind.
  const gpu = (await ort.env.webgpu.device) as GPUDevice;
  gpu.lost.then((info) => fail(info.message || info.reason, true));
  gpu.addEventListener("uncapturederror", ({ error }) => fail(`${error.constructor.name}: ${error.message}`));
  // The runtime's attention kernel for 32 tokens and up reads eight lanes of a subgroup. Where subgroups may be
  // narrower, as on SwiftShader and some phones, it silently gives wrong results.
  const narrow = gpu.features.has("subgroups") && (gpu.adapterInfo.subgroupMinSize ?? 0) < 8;
  const maxChunk = narrow ? 31 : MAX_CHUNK;
  return { ort, sessions, gpu, maxChunk, vocabulary, notes };
}
