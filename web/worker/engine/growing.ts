// An engine whose cache is made anew, longer, by each pass: the plain path, and both paths on wasm, where
// a fixed cache would be copied whole, in and out, for every token.
import type { Tensor } from "onnxruntime-web";
import type { Plan, Row } from "../../generated/ports";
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

/** One slot's keys and values, then its other state; and how to free them. */
interface Cache {
  length: number;
  tensors: Tensor[];
  free(): void;
}

export class GrowingEngine implements Engine {
  private readonly caches = new Map<number, Cache>();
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
    const from = this.caches.get(source);
    if (source !== slot || from?.length !== length) this.keep(slot, this.shorten(from, length));
  }

  prefill(slot: number, ids: number[], position: number): Promise<Pending> {
    return this.pass(slot, ids, position, 1);
  }

  /** Takes one row, or on the fast path a run of one slot. */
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
  private async pass(slot: number, ids: number[], position: number, wanted: number): Promise<Pending> {
    const { plan } = this;
    this.arrange(slot, [], slot, position);
    const feeds = this.inputs(ids, position, wanted);
    const { tensors: pasts } = this.caches.get(slot) as Cache;
    const carried = [...plan.cache, ...plan.states];
    for (const [index, { past }] of carried.entries()) feeds[past] = pasts[index];
    const presents = carried.map(({ present }) => present);
    const outputs = await this.opened.sessions[0].run(feeds, ["logits", ...presents]);
    const tensors = presents.map((name) => outputs[name]);
    const free = () => tensors.map((tensor) => tensor.dispose());
    this.keep(slot, { length: position + ids.length, tensors, free });
    this.logits?.dispose();
    this.logits = outputs.logits;
    return { result: this.opened.gpu?.queue.onSubmittedWorkDone() };
  }

  private keep(slot: number, cache: Cache): void {
    this.caches.get(slot)?.free();
    this.caches.set(slot, cache);
  }

  private inputs(ids: number[], position: number, wanted: number): Record<string, Tensor> {
    const total = position + ids.length;
    const known: Record<string, () => [number[], number[]]> = {
      ids: () => [ids, [1, ids.length]],
      end: () => [[total - 1], [1]],
      total: () => [[total], [1]],
      last: () => [[...ids.keys()].slice(-wanted), [wanted]],
      input_ids: () => [ids, [1, ids.length]],
      attention_mask: () => [Array(total).fill(1), [1, total]],
      position_ids: () => [ids.map((_, index) => position + index), [1, ids.length]],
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

  /** A copy of the first `length` positions of each head. Other state starts afresh, so with it `length` is 0. */
  private shorten(cache: Cache | undefined, length: number): Cache {
    const { ort, gpu } = this.opened;
    const { cacheType, kvHeads, headSize } = this.plan;
    const dims = [1, kvHeads, length, headSize];
    const row = headSize * BYTES[cacheType];
    const buffers: GPUBuffer[] = [];
    const tensors = this.plan.cache.map((_, index) => {
      const tensor = cache?.tensors[index] as Tensor;
      const copies = Array.from({ length: length && kvHeads }, (_, head) => ({
        from: head * tensor.dims[2] * row,
        to: head * length * row,
      }));
      if (gpu && length) {
        const buffer = storage(gpu, kvHeads * length * row);
        const encoder = gpu.createCommandEncoder();
        for (const { from, to } of copies) {
          encoder.copyBufferToBuffer(tensor.gpuBuffer as GPUBuffer, from, buffer, to, length * row);
        }
        gpu.queue.submit([encoder.finish()]);
        buffers.push(buffer);
        return ort.Tensor.fromGpuBuffer(buffer, { dataType: cacheType, dims });
      }
      const bytes = new Uint8Array(kvHeads * length * row);
      for (const { from, to } of copies) bytes.set(bytesOf(tensor).subarray(from, from + length * row), to);
      return tensorOf(this.opened, cacheType, bytes, dims);
    });
    for (const { type, shape } of this.plan.states) {
      const zeros = new Uint8Array(shape.reduce((bytes, size) => bytes * size, BYTES[type]));
      tensors.push(tensorOf(this.opened, type, zeros, shape));
    }
    return { length, tensors, free: () => buffers.map((buffer) => buffer.destroy()) };
  }
}
