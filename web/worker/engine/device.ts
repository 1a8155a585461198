// Opens the GPU, for our own kernels or for ONNX Runtime.
import { isAppleWebKit, submitOneAtATime } from "./serial";

/** Is told of faults that no call reports, such as a lost device. */
export type Fail = (cause: unknown, lost?: boolean) => void;

/** Call this before anything is submitted. Returns notes for the diagnostics. */
export function guardSubmissions(fail: Fail): Record<string, string> {
  if (!isAppleWebKit(navigator.userAgent)) return {};
  submitOneAtATime(fail);
  return { submissions: "one at a time, as WebKit can hang with more" };
}

export function watch(gpu: GPUDevice, fail: Fail): GPUDevice {
  gpu.lost.then((info) => fail(info.message || info.reason, true));
  gpu.addEventListener("uncapturederror", ({ error }) => fail(`${error.constructor.name}: ${error.message}`));
  return gpu;
}

/** A device with the adapter's largest buffers, its clock if it has one, and otherwise only what every browser has. */
export async function openDevice(fail: Fail): Promise<GPUDevice> {
  const adapter = await navigator.gpu.requestAdapter({ powerPreference: "high-performance" });
  if (!adapter) throw new Error("The browser gave no GPU adapter.");
  const { maxBufferSize, maxStorageBufferBindingSize } = adapter.limits;
  const requiredLimits = { maxBufferSize, maxStorageBufferBindingSize };
  const requiredFeatures = (["timestamp-query"] as const).filter((name) => adapter.features.has(name));
  return watch(await adapter.requestDevice({ requiredLimits, requiredFeatures }), fail);
}

/** Apple's GPUs have no instruction for these products, so browsers imitate them there, slowly. */
export const hasPackedProducts = (gpu: GPUDevice): boolean =>
  navigator.gpu.wgslLanguageFeatures?.has("packed_4x8_integer_dot_product") &&
  gpu.adapterInfo?.vendor !== "apple";
