// The fast path on WebGPU. Every input and output is a fixed buffer, the cache is updated in place, and the
// sampler writes the next input itself, so a step never waits for the CPU.
import type { Tensor } from "onnxruntime-web";
import type { Draw, Plan } from "../../generated/ports";
import { download, storage } from "./buffers";
import { GpuSampler } from "./gpu-sampler";
import { BYTES, floatsOf } from "./half";
import type { Engine, Pending } from "./messages";
import type { Opened } from "./session";
import { Tape } from "./tape";

const PREFILL = { extra: { gpu_graph_id: "-1" } };
const DECODE = { extra: { gpu_graph_id: "0" } };

export class CapturedEngine implements Engine {
  useTape = false;
  private readonly sampler: GpuSampler;
  private readonly buffers: Record<"prompt" | "end" | "total" | "last" | "logits", GPUBuffer>;
  private readonly feeds: Record<string, Tensor> = {};
  private readonly fetches: Record<string, Tensor> = {};
  private tape?: Tape;
  /** A step from the tape, which the sampler submits together with its own work. */
  private encoded?: GPUCommandEncoder;

  constructor(
    private readonly opened: Opened,
    private readonly gpu: GPUDevice,
    private readonly plan: Plan,
  ) {
    this.sampler = new GpuSampler(gpu, plan.vocabulary, plan.logitsType);
    this.buffers = {
      prompt: storage(gpu, 4 * plan.context),
      end: storage(gpu, 4),
      total: storage(gpu, 4),
      last: storage(gpu, 4),
      logits: storage(gpu, plan.vocabulary * BYTES[plan.logitsType]),
    };
    this.feeds.ids = this.tensor(this.sampler.picked, "int32", [1, 1]);
    for (const name of ["end", "total", "last"] as const) {
      this.feeds[name] = this.tensor(this.buffers[name], "int32", [1]);
    }
    this.fetches.logits = this.tensor(this.buffers.logits, plan.logitsType, [1, 1, plan.vocabulary]);
    for (const { past, present } of plan.cache) {
      const buffer = storage(gpu, plan.kvHeads * plan.context * plan.headSize * BYTES[plan.cacheType]);
      this.feeds[past] = this.tensor(buffer, plan.cacheType, [1, plan.kvHeads, plan.context, plan.headSize]);
      this.fetches[present] = this.feeds[past];
    }
  }

  async prefill(ids: number[], position: number): Promise<Pending> {
    this.place(position, ids.length);
    this.write(this.buffers.prompt, ids);
    const feeds = { ...this.feeds, ids: this.tensor(this.buffers.prompt, "int32", [1, ids.length]) };
    await this.opened.session.run(feeds, this.fetches, PREFILL);
    return { result: this.gpu.queue.onSubmittedWorkDone() };
  }

  async feed(position: number): Promise<void> {
    this.place(position, 1);
    if (this.useTape && this.tape) {
      this.encoded = this.gpu.createCommandEncoder();
      this.tape.play(this.encoded, position + 1);
    } else {
      await this.replay();
    }
  }

  sample(draw: Draw): Pending {
    const encoder = this.encoded;
    this.encoded = undefined;
    return { result: this.sampler.sample(this.buffers.logits, 0, draw, encoder) };
  }

  /** Runs steps at `position` from the tape and by the runtime: the seconds each took, and how far they differ. */
  async trial(position: number, steps: number) {
    const { gpu, plan } = this;
    // Captured elsewhere and with another token, so that nothing left over from it can pass for a result.
    this.place(position - 1, 1);
    this.write(this.sampler.picked, [0]);
    await this.replay();
    const tape = await Tape.record(gpu, plan.heads, () => this.replay());
    this.tape = tape;
    this.place(position, 1);
    this.write(this.sampler.picked, [1]);

    const measure = async (step: () => unknown) => {
      const seconds = await this.time(steps, step);
      const logits = floatsOf(await download(gpu, this.buffers.logits), plan.logitsType);
      return { seconds, logits };
    };
    const taped = await measure(() => this.play(position));
    const own = await measure(() => this.replay());
    const differing = own.logits.filter((logit, index) => logit !== taped.logits[index]).length;
    return { tape: taped.seconds, runtime: own.seconds, differing };
  }

  /** Seconds of a step at `position` for each kind of kernel, each run by itself. Spoils the cache there. */
  async profile(position: number) {
    this.place(position, 1);
    const all = this.tape?.dispatches ?? [];
    const kinds = Map.groupBy(all, ({ pipeline, size }) => `${pipeline.label} ${size ?? "by length"}`);
    const rows = [];
    for (const [kernel, dispatches] of [["whole step", all] as const, ...kinds]) {
      const seconds = await this.time(100, () => this.play(position, dispatches));
      rows.push({ kernel, dispatches: dispatches.length, seconds });
    }
    return rows;
  }

  private async time(steps: number, step: () => unknown): Promise<number> {
    await this.gpu.queue.onSubmittedWorkDone();
    const started = performance.now();
    for (let count = 0; count < steps; count++) await step();
    await this.gpu.queue.onSubmittedWorkDone();
    return (performance.now() - started) / steps / 1000;
  }

  private play(position: number, dispatches?: Tape["dispatches"]): void {
    const encoder = this.gpu.createCommandEncoder();
    this.tape?.play(encoder, position + 1, dispatches);
    this.gpu.queue.submit([encoder.finish()]);
  }

  /** One step by ONNX Runtime, which captures it the first time. */
  private replay(): Promise<unknown> {
    return this.opened.session.run(this.feeds, this.fetches, DECODE);
  }

  private place(position: number, count: number): void {
    this.write(this.buffers.end, [position + count - 1]);
    this.write(this.buffers.total, [position + count]);
    this.write(this.buffers.last, [count - 1]);
  }

  private write(buffer: GPUBuffer, values: number[]): void {
    this.gpu.queue.writeBuffer(buffer, 0, Int32Array.from(values));
  }

  private tensor(buffer: GPUBuffer, dataType: "int32" | keyof typeof BYTES, dims: number[]): Tensor {
    return this.opened.ort.Tensor.fromGpuBuffer(buffer, { dataType, dims });
  }
}
