// The slots' states on the GPU, and checkpoints of them. Each layer that has a state has a buffer, with a part for each
// slot. The slot for trials shares the part of slot 0.
import { MAX_SLOTS } from "../../generated/engine";
import { replaced, storage } from "./buffers";

export class States {
  /** Each layer's buffer's name, and the bytes that a slot has in it. */
  private readonly layers: [string, number][];
  private readonly checkpoints = new Map<number, GPUBuffer[]>();
  private slots = 0;

  /** Adds the states to `buffers`, and calls `onReplace` when it has replaced any. */
  constructor(
    private readonly gpu: GPUDevice,
    sizes: Record<string, number>,
    private readonly buffers: Map<string, GPUBuffer>,
    private readonly onReplace: () => void,
  ) {
    this.layers = Object.entries(sizes);
    this.provide(0);
  }

  /** Makes sure that the slot has its part. */
  provide(slot: number): void {
    if (slot % MAX_SLOTS < this.slots || !this.layers.length) return;
    this.slots = (slot % MAX_SLOTS) + 1;
    for (const [name, size] of this.layers)
      replaced(this.gpu, this.buffers, [[name, storage(this.gpu, this.slots * size)]]);
    this.onReplace();
  }

  save(slot: number, checkpoint: number): void {
    if (!this.checkpoints.has(checkpoint))
      this.checkpoints.set(
        checkpoint,
        this.layers.map(([, size]) => storage(this.gpu, size)),
      );
    this.copy(slot, checkpoint, false);
  }

  restore(slot: number, checkpoint: number): void {
    this.copy(slot, checkpoint, true);
  }

  /** Runs a trial, and leaves slot 0's state as it was. */
  async sparing<T>(work: () => Promise<T>): Promise<T> {
    this.save(0, -1);
    try {
      return await work();
    } finally {
      this.restore(0, -1);
      for (const buffer of this.checkpoints.get(-1) ?? []) buffer.destroy();
      this.checkpoints.delete(-1);
    }
  }

  private copy(slot: number, checkpoint: number, toSlot: boolean): void {
    const kept = this.checkpoints.get(checkpoint) as GPUBuffer[];
    const encoder = this.gpu.createCommandEncoder();
    for (const [index, [name, size]] of this.layers.entries()) {
      const [live, at] = [this.buffers.get(name) as GPUBuffer, (slot % MAX_SLOTS) * size];
      if (toSlot) encoder.copyBufferToBuffer(kept[index], 0, live, at, size);
      else encoder.copyBufferToBuffer(live, at, kept[index], 0, size);
    }
    this.gpu.queue.submit([encoder.finish()]);
  }
}
