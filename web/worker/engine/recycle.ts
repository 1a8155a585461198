// ONNX Runtime makes the buffers of each run anew, so a pass would make every large one again for each section. Its
// own pool would keep some of every size that it has met. This one lasts for one pass, whose sections are all alike.

/** In bytes. Smaller buffers are left to the browser. */
const LARGE = 1 << 20;

/** During `work`, a large storage buffer that is destroyed serves as the next one of its size. */
export async function recyclingBuffers(gpu: GPUDevice, work: () => Promise<void>): Promise<void> {
  const { createBuffer } = gpu;
  const spare: GPUBuffer[] = [];
  let open = true;
  gpu.createBuffer = (wanted) => {
    const found = spare.findIndex(({ size, usage }) => size === wanted.size && usage === wanted.usage);
    if (found >= 0 && !wanted.mappedAtCreation) return spare.splice(found, 1)[0];
    const buffer = createBuffer.call(gpu, wanted);
    if (wanted.size >= LARGE && wanted.usage & GPUBufferUsage.STORAGE) {
      const { destroy } = buffer;
      buffer.destroy = () =>
        void (open ? spare.includes(buffer) || spare.push(buffer) : destroy.call(buffer));
    }
    return buffer;
  };
  try {
    await work();
  } finally {
    open = false;
    gpu.createBuffer = createBuffer;
    for (const buffer of spare) buffer.destroy();
  }
}
