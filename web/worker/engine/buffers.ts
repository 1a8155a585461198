import type { Pending } from "./messages";

export function storage(gpu: GPUDevice, bytes: number): GPUBuffer {
  const usage = GPUBufferUsage.STORAGE | GPUBufferUsage.COPY_SRC | GPUBufferUsage.COPY_DST;
  return gpu.createBuffer({ size: Math.max(1, Math.ceil(bytes / 16)) * 16, usage });
}

export function uniform(gpu: GPUDevice, size: number): GPUBuffer {
  return gpu.createBuffer({ size, usage: GPUBufferUsage.UNIFORM | GPUBufferUsage.COPY_DST });
}

/** Puts each larger buffer in the place of the one of its name, if there is one, with that one's contents. */
export function replaced(
  gpu: GPUDevice,
  buffers: Map<string, GPUBuffer>,
  larger: [string, GPUBuffer][],
): void {
  const encoder = gpu.createCommandEncoder();
  const olds = larger.map(([name, buffer]) => {
    const old = buffers.get(name);
    if (old) encoder.copyBufferToBuffer(old, 0, buffer, 0, old.size);
    buffers.set(name, buffer);
    return old;
  });
  gpu.queue.submit([encoder.finish()]);
  for (const old of olds) old?.destroy();
}

/** Binds `buffers` in order, leaving out the bindings that have none. */
export function bind(gpu: GPUDevice, layout: GPUBindGroupLayout, buffers: (GPUBuffer | undefined)[]) {
  const entries = buffers.flatMap((buffer, binding) => (buffer ? [{ binding, resource: { buffer } }] : []));
  return gpu.createBindGroup({ layout, entries });
}

/** Runs `work`, whose result fails if the GPU ran out of memory meanwhile. Safari reports that in no other way. */
export async function watchingMemory<T>(
  gpu: GPUDevice | undefined,
  work: () => Promise<Pending<T>>,
): Promise<Pending<T>> {
  gpu?.pushErrorScope("out-of-memory");
  const { result } = await work();
  const checked = gpu?.popErrorScope().then((error) => {
    if (error) throw new Error(`The GPU is out of memory: ${error.message}`);
  });
  return { result: Promise.all([checked, result]).then(([, value]) => value as T) };
}

export function staging(gpu: GPUDevice, size: number): GPUBuffer {
  return gpu.createBuffer({ size, usage: GPUBufferUsage.MAP_READ | GPUBufferUsage.COPY_DST });
}

/** Submits `encoder`, and reads `source` from `offset` on back through `through`, as it is after that work. */
export async function readBack(
  gpu: GPUDevice,
  encoder: GPUCommandEncoder,
  source: GPUBuffer,
  through: GPUBuffer,
  offset = 0,
): Promise<ArrayBuffer> {
  encoder.copyBufferToBuffer(source, offset, through, 0, through.size);
  gpu.queue.submit([encoder.finish()]);
  await through.mapAsync(GPUMapMode.READ);
  const bytes = through.getMappedRange().slice(0);
  through.unmap();
  return bytes;
}

/** A copy of the first `bytes` of a buffer, after the work in `encoder`. */
export async function download(
  gpu: GPUDevice,
  source: GPUBuffer,
  bytes: number,
  encoder = gpu.createCommandEncoder(),
): Promise<ArrayBuffer> {
  const through = staging(gpu, Math.ceil(bytes / 4) * 4);
  return (await readBack(gpu, encoder, source, through).finally(() => through.destroy())).slice(0, bytes);
}
