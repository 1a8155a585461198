// The KV cache on the GPU: a pool of pages for each layer, and a table of pages for each slot. Python decides who has
// which page.
import { MAX_SLOTS, PAGE } from "../../generated/engine";
import { replaced, storage } from "./buffers";

/** While the pools grow, about so many bytes are held twice. */
const GROWING_AT_ONCE = 32 << 20;

export class Pool {
  private readonly slotPages: number;
  private readonly tables: number[][] = [];
  /** Each pool's name, and the bytes of one of its pages. */
  private readonly pools: [string, number][];

  /** Adds `tables` and the pools to `buffers`, and calls `onReplace` when it has replaced any. */
  constructor(
    private readonly gpu: GPUDevice,
    pools: Record<string, number>,
    context: number,
    private readonly buffers: Map<string, GPUBuffer>,
    private readonly onReplace: () => void,
  ) {
    this.pools = Object.entries(pools);
    this.slotPages = Math.ceil(context / PAGE);
    // One slot more, for trials.
    buffers.set("tables", storage(gpu, 4 * (MAX_SLOTS + 1) * this.slotPages));
  }

  /** False if there is not the memory. Layers that have grown before that stay so. */
  async grow(pages: number): Promise<boolean> {
    const { gpu, buffers } = this;
    const largest = Math.min(gpu.limits.maxBufferSize, gpu.limits.maxStorageBufferBindingSize);
    const waiting = this.pools.filter(
      ([name, pageBytes]) => (buffers.get(name)?.size ?? 0) < pages * pageBytes,
    );
    while (waiting.length) {
      const size = pages * waiting[0][1];
      if (size > largest) return false;
      const some = waiting.splice(0, Math.ceil(GROWING_AT_ONCE / size));
      gpu.pushErrorScope("out-of-memory");
      const larger = some.map(([, pageBytes]) => storage(gpu, pages * pageBytes));
      if (await gpu.popErrorScope()) {
        for (const buffer of larger) buffer.destroy();
        return false;
      }
      replaced(
        gpu,
        buffers,
        some.map(([name], index) => [name, larger[index]]),
      );
      this.onReplace();
    }
    return true;
  }

  arrange(slot: number, pages: number[], source: number, length: number): void {
    for (const [index, page] of pages.slice(0, Math.ceil(length / PAGE)).entries()) {
      if (page !== this.tables[source][index]) this.copyPage(this.tables[source][index], page);
    }
    this.tables[slot] = pages;
    this.gpu.queue.writeBuffer(this.buffer("tables"), 4 * slot * this.slotPages, Uint32Array.from(pages));
  }

  /** WebGPU does not copy within one buffer, so the page goes by way of another. */
  private copyPage(from: number, to: number): void {
    const { gpu } = this;
    const through = storage(gpu, Math.max(0, ...this.pools.map(([, pageBytes]) => pageBytes)));
    const encoder = gpu.createCommandEncoder();
    for (const [name, pageBytes] of this.pools) {
      encoder.copyBufferToBuffer(this.buffer(name), from * pageBytes, through, 0, pageBytes);
      encoder.copyBufferToBuffer(through, 0, this.buffer(name), to * pageBytes, pageBytes);
    }
    gpu.queue.submit([encoder.finish()]);
    through.destroy();
  }

  private buffer(name: string): GPUBuffer {
    return this.buffers.get(name) as GPUBuffer;
  }
}
