// From the files in kernels/ and their constants to a pipeline.
import attention from "./kernels/attention.wgsl?raw";
import common from "./kernels/common.wgsl?raw";
import dense from "./kernels/dense.wgsl?raw";
import embed from "./kernels/embed.wgsl?raw";
import matrix from "./kernels/matrix.wgsl?raw";
import pages from "./kernels/pages.wgsl?raw";
import quantised from "./kernels/quantised.wgsl?raw";
import { unroll } from "./unroll";

const SOURCES: Record<string, string> = { attention, dense, embed, matrix, pages, quantised };
const STORED = { float16: "enable f16; alias Stored = f16;", float32: "alias Stored = f32;" };

/** Rejects, and leaves the device working, if it cannot run the kernel. */
export async function compileKernel(
  gpu: GPUDevice,
  type: keyof typeof STORED,
  sources: string[],
  entryPoint: string,
  constants: Record<string, string>,
): Promise<GPUComputePipeline> {
  const declared = Object.entries(constants).map(([name, value]) => `const ${name} = ${value};`);
  const bodies = sources.map((name) => unroll(SOURCES[name], constants));
  const code = [STORED[type], ...declared, common, ...bodies].join("\n");
  gpu.pushErrorScope("validation");
  const module = gpu.createShaderModule({ code });
  const error = await gpu.popErrorScope();
  if (error) throw new Error(error.message);
  return gpu.createComputePipelineAsync({ layout: "auto", compute: { module, entryPoint } });
}
