// A model in ONNX Runtime: on the CPU, and on a GPU where our kernels are not used. Each pass makes a slot's tensors
// anew and leaves the old ones as they were, so forks and checkpoints only share them.
import type { Tensor } from "onnxruntime-web";
import { PAGE, type Plan, type Row } from "../../generated/engine";
import { download, storage, watchingMemory } from "./buffers";
import { sampleOnCpu } from "./cpu-sampler";
import type { GpuSampler } from "./gpu-sampler";
import { BYTES, floatsOf } from "./half";
import type { Engine, Pending, Pick } from "./messages";
import type { Opened } from "./session";

const bytesOf = (tensor: Tensor) => {
  const { buffer, byteOffset, byteLength } = tensor.data as Float32Array<ArrayBuffer>;
  return new Uint8Array(buffer, byteOffset, byteLength);
};

const tensorOf = ({ ort }: Opened, type: keyof typeof BYTES, { buffer }: Uint8Array, dims: number[]) =>
  new ort.Tensor(type, type === "float16" ? new Uint16Array(buffer) : new Float32Array(buffer), dims);

/** Tensors that are freed when nothing holds them any more. */
interface Shared {
  tensors: Tensor[];
  holders: number;
}

class Holders {
  private readonly held = new Map<number, Shared>();

  get(key: number): Shared | undefined {
    return this.held.get(key);
  }

  set(key: number, shared?: Shared): void {
    const old = this.held.get(key);
    if (shared) this.held.set(key, Object.assign(shared, { holders: shared.holders + 1 }));
    else this.held.delete(key);
    if (old && !--old.holders) for (const tensor of old.tensors) tensor.dispose();
  }
}

export class RuntimeEngine implements Engine {
  /** By slot. */
  private readonly caches = new Holders();
  private readonly states = new Holders();
  private readonly checkpoints = new Holders();
  private logits?: Tensor;

  constructor(
    private readonly opened: Opened,
    private readonly plan: Plan,
    private readonly sampler?: GpuSampler,
  ) {}

  /** Memory is taken by each pass. */
  async grow(): Promise<boolean> {
    return true;
  }

  arrange(slot: number, _pages: number[], source: number, length: number): void {
    this.caches.set(slot, length ? this.caches.get(source) : undefined);
    if (!length) this.states.set(slot);
  }

  save(slot: number, checkpoint: number): void {
    this.checkpoints.set(checkpoint, this.states.get(slot));
  }

  restore(slot: number, checkpoint: number): void {
    this.states.set(slot, this.checkpoints.get(checkpoint));
  }

  async prefill(slot: number, ids: number[], position: number): Promise<Pending> {
    const { maxChunk, gpu } = this.opened;
    for (let first = 0; first < ids.length; first += maxChunk)
      await this.pass(slot, ids.slice(first, first + maxChunk), position + first, 1);
    return { result: gpu?.queue.onSubmittedWorkDone() };
  }

  /** Takes one row, or on the CPU's fast path a run of one slot. */
  step(rows: Row[]): Promise<Pending<Pick[]>> {
    const [{ slot, position }] = rows;
    const ids = rows.map(({ token }) => token);
    return watchingMemory(this.opened.gpu, async () => {
      await this.pass(slot, ids, position, rows.length);
      const logits = this.logits as Tensor;
      if (this.sampler) {
        this.sampler.setRows(rows);
        return this.sampler.sample(logits.gpuBuffer as GPUBuffer, logits.size, rows);
      }
      const [all, width] = [await this.takeLogits(), logits.size / rows.length];
      return {
        result: rows.map(({ draw }, row) => sampleOnCpu(all.subarray(row * width, (row + 1) * width), draw)),
      };
    });
  }

  async takeLogits(): Promise<Float32Array> {
    const { gpu } = this.opened;
    const logits = this.logits as Tensor;
    const size = logits.size * BYTES[this.plan.logitsType];
    const bytes = gpu
      ? await download(gpu, logits.gpuBuffer as GPUBuffer, size)
      : bytesOf(logits).slice().buffer;
    return floatsOf(bytes, this.plan.logitsType);
  }

  /** Leaves the logits of the last `wanted` tokens. */
  private async pass(slot: number, ids: number[], position: number, wanted: number): Promise<void> {
    const { plan, caches, states } = this;
    if (!position) this.arrange(slot, [], slot, 0);
    // A file's own graph appends to its cache. The fast graph writes into one that has room, in whole pages.
    const length = plan.path === "plain" ? position : Math.ceil((position + ids.length) / PAGE) * PAGE;
    const held = caches.get(slot)?.tensors;
    if (held?.[0]?.dims[2] !== length) {
      const tensors = plan.cache.map((_, index) => this.resized(held?.[index], position, length));
      caches.set(slot, { tensors, holders: 0 });
    }
    const carried = [...plan.cache, ...plan.states];
    const pasts = [
      ...(caches.get(slot) as Shared).tensors,
      ...(states.get(slot)?.tensors ?? this.zeroStates()),
    ];
    const feeds = this.inputs(ids, position, wanted);
    for (const [index, { past }] of carried.entries()) feeds[past] = pasts[index];
    const outputs = await this.opened.session.run(feeds, [
      "logits",
      ...carried.map(({ present }) => present),
    ]);
    caches.set(slot, { tensors: plan.cache.map(({ present }) => outputs[present]), holders: 0 });
    states.set(slot, { tensors: plan.states.map(({ present }) => outputs[present]), holders: 0 });
    this.logits?.dispose();
    this.logits = outputs.logits;
  }

  private inputs(ids: number[], position: number, wanted: number): Record<string, Tensor> {
    const total = position + ids.length;
    const positions = (): [number[], number[]] => [ids.map((_, index) => position + index), [1, ids.length]];
    const known: Record<string, () => [number[], number[]]> = {
      ids: () => [ids, [1, ids.length]],
      positions,
      last: () => [[...ids.keys()].slice(-wanted), [wanted]],
      input_ids: () => [ids, [1, ids.length]],
      attention_mask: () => [Array(total).fill(1), [1, total]],
      position_ids: positions,
      num_logits_to_keep: () => [[1], []],
    };
    return Object.fromEntries(
      Object.entries(this.plan.inputs).map(([name, type]) => {
        const [values, dims] = known[name]();
        const data = type === "int64" ? BigInt64Array.from(values, BigInt) : Int32Array.from(values);
        return [name, new this.opened.ort.Tensor(type, data, dims)];
      }),
    );
  }

  private zeroStates(): Tensor[] {
    return this.plan.states.map(({ type, shape }) =>
      tensorOf(
        this.opened,
        type,
        new Uint8Array(shape.reduce((bytes, size) => bytes * size, BYTES[type])),
        shape,
      ),
    );
  }

  /** Keys or values with `length` positions for each head: the first `kept` of `old`, and then zeros. */
  private resized(old: Tensor | undefined, kept: number, length: number): Tensor {
    const { ort, gpu } = this.opened;
    const { cacheType, kvHeads, headSize } = this.plan;
    const [dims, row] = [[1, kvHeads, length, headSize], headSize * BYTES[cacheType]];
    const copies = Array.from({ length: old && kept ? kvHeads : 0 }, (_, head) => ({
      from: head * (old as Tensor).dims[2] * row,
      to: head * length * row,
    }));
    if (gpu && copies.length) {
      const buffer = storage(gpu, kvHeads * length * row);
      const encoder = gpu.createCommandEncoder();
      for (const { from, to } of copies)
        encoder.copyBufferToBuffer(old?.gpuBuffer as GPUBuffer, from, buffer, to, kept * row);
      gpu.queue.submit([encoder.finish()]);
      return ort.Tensor.fromGpuBuffer(buffer, { dataType: cacheType, dims, dispose: () => buffer.destroy() });
    }
    const bytes = new Uint8Array(kvHeads * length * row);
    for (const { from, to } of copies)
      bytes.set(bytesOf(old as Tensor).subarray(from, from + kept * row), to);
    return tensorOf(this.opened, cacheType, bytes, dims);
  }
}
