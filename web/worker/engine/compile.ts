// From the files in kernels/ and their constants to a pipeline.
import { unroll } from "./unroll";

const FILES = import.meta.glob<string>("./kernels/*.wgsl", { query: "?raw", import: "default", eager: true });

export interface Compiled {
  pipeline: GPUComputePipeline;
  /** The number of each variable's binding. */
  bindings: Record<string, number>;
}

export interface Stages {
  layout: GPUBindGroupLayout;
  pipelines: GPUComputePipeline[];
}

/** Sizes are written in as constants, since Safari 26 cannot compute with an `override`. */
function codeOf(sources: string[], constants: Record<string, string>): string {
  const declared = Object.entries(constants).map(([name, value]) => `const ${name} = ${value};`);
  const bodies = ["common", ...sources].map((name) => unroll(FILES[`./kernels/${name}.wgsl`], constants));
  return [...declared, ...bodies].join("\n");
}

/** Joins common.wgsl and `sources` into one module. Rejects, and leaves the device working, if it does not compile. */
async function compileModule(
  gpu: GPUDevice,
  sources: string[],
  constants: Record<string, string>,
): Promise<GPUShaderModule> {
  gpu.pushErrorScope("validation");
  const module = gpu.createShaderModule({
    label: `tabthink: ${sources.join(" ")}`,
    code: codeOf(sources, constants),
  });
  const error = await gpu.popErrorScope();
  if (error) throw new Error(error.message);
  return module;
}

/** Rejects, and leaves the device working, if it cannot run the kernel. */
export async function compileKernel(
  gpu: GPUDevice,
  sources: string[],
  entryPoint: string,
  constants: Record<string, string>,
): Promise<Compiled> {
  const module = await compileModule(gpu, sources, constants);
  const declarations = sources.flatMap((name) => [
    ...FILES[`./kernels/${name}.wgsl`].matchAll(/@binding\((\d+)\) var<[^>]*> (\w+)/g),
  ]);
  return {
    pipeline: await gpu.createComputePipelineAsync({ layout: "auto", compute: { module, entryPoint } }),
    bindings: Object.fromEntries(declarations.map(([, number, name]) => [name, Number(number)])),
  };
}

/** A pipeline for each of a file's entry points. They share one layout, whose bindings are of `kinds`. */
export async function compileStages(
  gpu: GPUDevice,
  source: string,
  entryPoints: string[],
  kinds: readonly GPUBufferBindingType[],
  constants: Record<string, string>,
): Promise<Stages> {
  const module = await compileModule(gpu, [source], constants);
  const entries = kinds.map((type, binding) => ({
    binding,
    visibility: GPUShaderStage.COMPUTE,
    buffer: { type },
  }));
  const layout = gpu.createBindGroupLayout({ entries });
  const shared = gpu.createPipelineLayout({ bindGroupLayouts: [layout] });
  const pipelines = entryPoints.map((entryPoint) =>
    gpu.createComputePipelineAsync({ label: entryPoint, layout: shared, compute: { module, entryPoint } }),
  );
  return { layout, pipelines: await Promise.all(pipelines) };
}

/** Binds a buffer, or a part of one, to each variable, by its name. */
export function bindByName(
  gpu: GPUDevice,
  { pipeline, bindings }: Compiled,
  bound: [string, GPUBufferBinding][],
) {
  const entries = bound.map(([name, resource]) => ({ binding: bindings[name], resource }));
  return gpu.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries });
}
