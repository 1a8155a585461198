// Loads the build of ONNX Runtime that suits the browser, and opens the graph with it.
import type * as Ort from "onnxruntime-web";
import type { Plan } from "../../generated/engine";
import runtime from "../../generated/runtime.json";
import { importModule, scriptUrl, siteUrl } from "../site";
import { type Fail, watch } from "./device";
import { externalFiles } from "./weights";

export interface Opened {
  ort: typeof Ort;
  session: Ort.InferenceSession;
  gpu?: GPUDevice;
  /** The most tokens that one pass has room for, and computes correctly. */
  maxChunk: number;
  notes: Record<string, string>;
}

const BINARIES = { wasm: "", jspi: ".jspi", webgpu: ".asyncify" };

// Sums in float16 can overflow.
const FLOAT32_SUMS = { "ep.webgpuexecutionprovider.enableMatmulFp32Accumulation": "1" };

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

/** The runtime starts with its first session, so this opens a trivial one. */
export async function startRuntime(): Promise<void> {
  const { ort } = await loadRuntime("wasm");
  const model = Uint8Array.from(atob(LEAST_MODEL), (character) => character.charCodeAt(0));
  await (await ort.InferenceSession.create(model, { executionProviders: ["wasm"] })).release();
}

export async function openSession(
  graph: Uint8Array,
  plan: Plan,
  device: "webgpu" | "wasm",
  fail: Fail,
): Promise<Opened> {
  const [{ ort, build }, externalData] = await Promise.all([loadRuntime(device), externalFiles(plan)]);
  const notes: Record<string, string> = {
    runtime: `ONNX Runtime Web ${ort.env.versions.web}`,
    build: build === "webgpu" ? "asyncify" : build,
  };
  const common = { externalData, logSeverityLevel: 3 } as const;
  if (device !== "webgpu") {
    notes.threads = self.crossOriginIsolated
      ? `${threadCount()}`
      : "1: the page is not cross-origin isolated";
    const session = await ort.InferenceSession.create(graph, { ...common, executionProviders: ["wasm"] });
    return { ort, notes, session, maxChunk: plan.maxChunk };
  }

  const session = await ort.InferenceSession.create(graph, {
    ...common,
    executionProviders: [{ name: device, validationMode: "disabled" }],
    preferredOutputLocation: "gpu-buffer",
    extra: FLOAT32_SUMS,
  });
  // Tensors on a device of our own would fail to bind. The runtime only logs a lost device or a GPU out of memory.
  const gpu = watch((await ort.env.webgpu.device) as GPUDevice, fail);
  // The runtime's attention kernel for 32 tokens and up reads eight lanes of a subgroup. Where subgroups may be
  // narrower, as on SwiftShader and some phones, it silently gives wrong results. The fast graph does not use it.
  const narrow = gpu.features.has("subgroups") && (gpu.adapterInfo.subgroupMinSize ?? 0) < 8;
  return { ort, session, gpu, maxChunk: narrow && plan.path === "plain" ? 31 : plan.maxChunk, notes };
}
