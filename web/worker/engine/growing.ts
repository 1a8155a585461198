// An engine whose cache is made anew, longer, by each pass: the plain path, and both paths on wasm, where
// a fixed cache would be copied whole, in and out, for every token.
import type { Tensor } from "onnxruntime-web";
import type { Draw, Plan } from "../../generated/ports";
import { storage } from "./buffers";
import { sampleOnCpu } from "./cpu-sampler";
import { GpuSampler } from "./gpu-sampler";
import { BYTES, floatsOf } from "./half";
import type { Engine, Pending } from "./messages";
import type { Opened } from "./session";

const bytesOf = (tensor: Tensor) => {
  const { buffer, byteOffset, byteLength } = tensor.data as Float32Array<ArrayBuffer>;
  return new Uint8Array(buffer, byteOffset, byteLength);
};

export class GrowingEngine implements Engine {
  private cache: Tensor[] = [];
  private logits?: Tensor;
  private sampler?: GpuSampler;
  private token: number | Promise<number> = 0;

  constructor(
    private readonly opened: Opened,
    private readonly plan: Plan,
  ) {}

  async prefill(ids: number[], position: number): Promise<Pending> {
    const { plan, cache } = this;
    const borrowed: GPUBuffer[] = [];
    const feeds = this.inputs(ids, position);
    plan.cache.forEach(({ past }, index) => {
      feeds[past] =
        cache[index]?.dims[2] === position ? cache[index] : this.shorten(cache[index], position, borrowed);
    });
    const outputs = await this.opened.session.run(feeds, [
      "logits",
      ...plan.cache.map(({ present }) => present),
    ]);
    for (const tensor of [...cache, this.logits]) tensor?.dispose();
    for (const buffer of borrowed) buffer.destroy();
    this.cache = plan.cache.map(({ present }) => outputs[present]);
    this.logits = outputs.logits;
    return { result: this.opened.gpu?.queue.onSubmittedWorkDone() };
  }

  async feed(position: number): Promise<void> {
    await this.prefill([Math.max(0, await this.token)], position);
  }

  sample(draw: Draw): Pending {
    const { gpu } = this.opened;
    const logits = this.logits as Tensor;
    const type = this.plan.logitsType;
    const width = logits.dims[logits.dims.length - 1];
    if (gpu) {
      this.sampler ??= new GpuSampler(gpu, width, type);
      this.token = this.sampler.sample(logits.gpuBuffer as GPUBuffer, logits.size - width, draw);
    } else {
      this.token = sampleOnCpu(floatsOf(bytesOf(logits).slice(-width * BYTES[type]).buffer, type), draw);
    }
    return { result: this.token };
  }

  private inputs(ids: number[], position: number): Record<string, Tensor> {
    const total = position + ids.length;
    const known: Record<string, () => [number[], number[]]> = {
      ids: () => [ids, [1, ids.length]],
      end: () => [[total - 1], [1]],
      total: () => [[total], [1]],
      last: () => [[ids.length - 1], [1]],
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

  /** The first `length` positions of each head. A buffer made for them is added to `borrowed`. */
  private shorten(tensor: Tensor, length: number, borrowed: GPUBuffer[]): Tensor {
    const { ort, gpu } = this.opened;
    const { cacheType, kvHeads, headSize } = this.plan;
    const dims = [1, kvHeads, length, headSize];
    const row = headSize * BYTES[cacheType];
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
      borrowed.push(buffer);
      return ort.Tensor.fromGpuBuffer(buffer, { dataType: cacheType, dims });
    }
    const bytes = new Uint8Array(kvHeads * length * row);
    for (const { from, to } of copies) bytes.set(bytesOf(tensor).subarray(from, from + length * row), to);
    const data = cacheType === "float16" ? new Uint16Array(bytes.buffer) : new Float32Array(bytes.buffer);
    return new ort.Tensor(cacheType, data, dims);
  }
}
