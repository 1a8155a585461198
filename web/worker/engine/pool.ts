// The cache on the GPU: a pool of pages for each layer, and a table of pages for each slot. Python decides who has
// which page. ONNX Runtime knows nothing of pages: it works in one unbroken cache, the workspace, which is filled
// from a slot's pages before its pass and copied back after.
import { MAX_SLOTS, PAGE, type Plan } from "../../generated/ports";
import { bind, storage, uniform } from "./buffers";
import { compileKernel } from "./compile";
import { BYTES } from "./half";

export class Pool {
  private readonly pageBytes: number;
  private readonly slotPages: number;
  private readonly tables: number[][] = [];
  private readonly copy: GPUBuffer;
  private pipeline?: GPUComputePipeline;
  private groups: (GPUBindGroup | undefined)[] = [];
  /** The workspace holds so many positions of this slot. */
  private held = { slot: -1, length: 0 };

  /** Adds `tables` and `pool.N` to `buffers`, and names to `onReplace` each one that it replaces. */
  constructor(
    private readonly gpu: GPUDevice,
    private readonly plan: Plan,
    private readonly buffers: Map<string, GPUBuffer>,
    private readonly onReplace: (name: string) => void,
  ) {
    this.pageBytes = 2 * plan.kvHeads * PAGE * plan.headSize * BYTES[plan.cacheType];
    this.slotPages = Math.ceil(plan.context / PAGE);
    // One slot more, for trials.
    buffers.set("tables", storage(gpu, 4 * (MAX_SLOTS + 1) * this.slotPages));
    this.copy = uniform(gpu, 16);
  }

  async compile(): Promise<void> {
    const { kvHeads, headSize, cacheType, context } = this.plan;
    const words = (headSize * BYTES[cacheType]) / 4;
    const sizes = { KV_HEADS: kvHeads, WORDS: words, CONTEXT: context, PAGE, PAGES: this.slotPages };
    const constants = Object.fromEntries(Object.entries(sizes).map(([name, size]) => [name, `${size}u`]));
    this.pipeline = await compileKernel(this.gpu, "float32", ["pages"], "copy_positions", constants);
  }

  /** A layer at a time, so that little is held twice. A layer that has grown before a failure stays so. */
  async grow(pages: number): Promise<boolean> {
    const { gpu } = this;
    const size = pages * this.pageBytes;
    if (size > Math.min(gpu.limits.maxBufferSize, gpu.limits.maxStorageBufferBindingSize)) return false;
    for (const layer of this.layers()) {
      const name = `pool.${layer}`;
      const old = this.buffers.get(name);
      if (old && old.size >= size) continue;
      gpu.pushErrorScope("out-of-memory");
      const larger = storage(gpu, size);
      if (await gpu.popErrorScope()) {
        larger.destroy();
        return false;
      }
      if (old) {
        const encoder = gpu.createCommandEncoder();
        encoder.copyBufferToBuffer(old, 0, larger, 0, old.size);
        gpu.queue.submit([encoder.finish()]);
        old.destroy();
      }
      this.buffers.set(name, larger);
      this.groups[layer] = undefined;
      this.onReplace(name);
    }
    return true;
  }

  arrange(slot: number, pages: number[], source: number, length: number): void {
    for (const [index, page] of pages.slice(0, Math.ceil(length / PAGE)).entries()) {
      if (page !== this.tables[source][index]) this.copyPage(this.tables[source][index], page);
    }
    this.tables[slot] = pages;
    this.gpu.queue.writeBuffer(this.buffer("tables"), 4 * slot * this.slotPages, Uint32Array.from(pages));
    this.overwrite(slot, source === slot ? length : 0);
  }

  /** Notes that the slot changes from `position` on, apart from the workspace. */
  overwrite(slot: number, position: number): void {
    if (this.held.slot === slot) this.held.length = Math.min(this.held.length, position);
  }

  /** Runs a pass of ONNX Runtime that feeds `count` tokens at `position` of `slot`. */
  async inWorkspace(slot: number, position: number, count: number, pass: () => Promise<unknown>) {
    const present = this.held.slot === slot ? Math.min(this.held.length, position) : 0;
    this.copyPositions(slot, present, position - present, false);
    await pass();
    this.copyPositions(slot, position, count, true);
    this.held = { slot, length: position + count };
  }

  private copyPositions(slot: number, start: number, count: number, toPool: boolean): void {
    if (count === 0) return;
    const { gpu } = this;
    const pipeline = this.pipeline as GPUComputePipeline;
    gpu.queue.writeBuffer(this.copy, 0, Uint32Array.of(slot, start, Number(toPool)));
    const encoder = gpu.createCommandEncoder();
    const pass = encoder.beginComputePass();
    pass.setPipeline(pipeline);
    for (const layer of this.layers()) {
      const workspace = this.plan.cache.slice(2 * layer, 2 * layer + 2).map(({ past }) => past);
      const buffers = ["tables", `pool.${layer}`, ...workspace].map((name) => this.buffer(name));
      this.groups[layer] ??= bind(gpu, pipeline.getBindGroupLayout(0), [this.copy, ...buffers]);
      pass.setBindGroup(0, this.groups[layer]);
      pass.dispatchWorkgroups(count);
    }
    pass.end();
    gpu.queue.submit([encoder.finish()]);
  }

  /** WebGPU does not copy within one buffer, so the page goes by way of another. */
  private copyPage(from: number, to: number): void {
    const { gpu, pageBytes } = this;
    const through = storage(gpu, pageBytes);
    const encoder = gpu.createCommandEncoder();
    for (const layer of this.layers()) {
      const pool = this.buffer(`pool.${layer}`);
      encoder.copyBufferToBuffer(pool, from * pageBytes, through, 0, pageBytes);
      encoder.copyBufferToBuffer(through, 0, pool, to * pageBytes, pageBytes);
    }
    gpu.queue.submit([encoder.finish()]);
    through.destroy();
  }

  private layers(): Iterable<number> {
    return Array(this.plan.cache.length / 2).keys();
  }

  private buffer(name: string): GPUBuffer {
    return this.buffers.get(name) as GPUBuffer;
  }
}
