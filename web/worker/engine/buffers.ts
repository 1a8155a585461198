export function storage(gpu: GPUDevice, bytes: number): GPUBuffer {
  const usage = GPUBufferUsage.STORAGE | GPUBufferUsage.COPY_SRC | GPUBufferUsage.COPY_DST;
  return gpu.createBuffer({ size: Math.max(1, Math.ceil(bytes / 16)) * 16, usage });
}

export function staging(gpu: GPUDevice, size: number): GPUBuffer {
  return gpu.createBuffer({ size, usage: GPUBufferUsage.MAP_READ | GPUBufferUsage.COPY_DST });
}

/** Submits `encoder`, and reads the start of `source` back through `through`, as it is after that work. */
export async function readBack(
  gpu: GPUDevice,
  encoder: GPUCommandEncoder,
  source: GPUBuffer,
  through: GPUBuffer,
): Promise<ArrayBuffer> {
  encoder.copyBufferToBuffer(source, 0, through, 0, through.size);
  gpu.queue.submit([encoder.finish()]);
  await through.mapAsync(GPUMapMode.READ);
  const bytes = through.getMappedRange().slice(0);
  through.unmap();
  return bytes;
}

/** A copy of a whole buffer. */
export async function download(gpu: GPUDevice, source: GPUBuffer): Promise<ArrayBuffer> {
  const through = staging(gpu, source.size);
  return readBack(gpu, gpu.createCommandEncoder(), source, through).finally(() => through.destroy());
}
