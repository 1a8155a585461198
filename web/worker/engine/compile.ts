// From the files in kernels/ and their constants to a pipeline.
import { unroll } from "./unroll";

const FILES = import.meta.glob<string>("./kernels/*.wgsl", { query: "?raw", import: "default", eager: true });
const STORED = { float16: "enable f16; alias Stored = f16;", float32: "alias Stored = f32;" };

/**
 * Joins common.wgsl and `sources` into one module. Sizes are written in as constants, since Safari 26 cannot
 * compute with an `override`. Rejects, and leaves the device working, if the module does not compile.
 */
export async function compileModule(
  gpu: GPUDevice,
  type: keyof typeof STORED,
  sources: string[],
  constants: Record<string, string>,
): Promise<GPUShaderModule> {
  const declared = Object.entries(constants).map(([name, value]) => `const ${name} = ${value};`);
  const bodies = ["common", ...sources].map((name) => unroll(FILES[`./kernels/${name}.wgsl`], constants));
  gpu.pushErrorScope("validation");
  const code = [STORED[type], ...declared, ...bodies].join("\n");
  const module = gpu.createShaderModule({ label: `tabthink: ${sources.join(" ")}`, code });
  const error = await gpu.popErrorScope();
  if (error) throw new Error(error.message);
  return module;
}

/** Rejects, and leaves the device working, if it cannot run the kernel. */
export async function compileKernel(
  gpu: GPUDevice,
  type: keyof typeof STORED,
  sources: string[],
  entryPoint: string,
  constants: Record<string, string>,
): Promise<GPUComputePipeline> {
  const module = await compileModule(gpu, type, sources, constants);
  return gpu.createComputePipelineAsync({ layout: "auto", compute: { module, entryPoint } });
}
