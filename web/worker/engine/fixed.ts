// The fast path on WebGPU. Every input and output is a fixed buffer, the cache is updated in place, and the
// sampler writes the next input itself, so a step never waits for the CPU.
import type { Tensor } from "onnxruntime-web";
import type { Draw, Feed, Plan } from "../../generated/ports";
import { download, storage } from "./buffers";
import { GpuSampler } from "./gpu-sampler";
import { BYTES, floatsOf } from "./half";
import type { Engine, Pending } from "./messages";
import type { Opened } from "./session";
import { DecodeStep } from "./step";
import { sizeOf, upload } from "./weights";

const PREFILL = { extra: { gpu_graph_id: "-1" } };
const PROFILE_REPEATS = 16;
const DECODE = { extra: { gpu_graph_id: "0" } };

export class FixedEngine implements Engine {
  /** Decode with our own kernels, and not by ONNX Runtime's graph capture. */
  useKernels = false;
  private readonly sampler: GpuSampler;
  private readonly buffers = new Map<string, GPUBuffer>();
  private readonly feeds: Record<string, Tensor> = {};
  private readonly fetches: Record<string, Tensor> = {};
  private step?: DecodeStep;
  private refusal = "";
  /** A step that the sampler will submit together with its own work. */
  private encoded?: GPUCommandEncoder;

  private constructor(
    private readonly opened: Opened,
    private readonly gpu: GPUDevice,
    private readonly plan: Plan,
  ) {
    this.sampler = new GpuSampler(gpu, plan.vocabulary, plan.logitsType);
    this.buffers.set("ids", this.sampler.picked);
    this.feeds.ids = this.tensor("ids", "int32", [1, 1]);
    this.allocate("prompt", 4 * plan.context);
    for (const name of ["end", "total", "last"])
      this.feeds[name] = this.tensor(this.allocate(name, 4), "int32", [1]);
    this.allocate("logits", plan.vocabulary * BYTES[plan.logitsType]);
    this.fetches.logits = this.tensor("logits", plan.logitsType, [1, 1, plan.vocabulary]);
    for (const { past, present } of plan.cache) {
      this.allocate(past, plan.kvHeads * plan.context * plan.headSize * BYTES[plan.cacheType]);
      this.feeds[past] = this.tensor(past, plan.cacheType, [1, plan.kvHeads, plan.context, plan.headSize]);
      this.fetches[present] = this.feeds[past];
    }
    for (const [name, bytes] of Object.entries(plan.step?.scratch ?? {})) this.allocate(name, bytes);
    for (const { name, type, shape } of plan.feeds) {
      this.feeds[name] = this.tensor(this.allocate(name, sizeOf(plan.data[name])), type, shape);
    }
  }

  static async open(opened: Opened, gpu: GPUDevice, plan: Plan): Promise<FixedEngine> {
    const engine = new FixedEngine(opened, gpu, plan);
    const compiling = plan.step && DecodeStep.compile(gpu, plan.step, plan.cacheType, engine.buffers);
    const compiled = compiling?.catch((cause) => void Object.assign(engine, { refusal: String(cause) }));
    await upload(
      gpu,
      plan.feeds.map(({ name }) => [engine.buffer(name), plan.data[name]]),
    );
    engine.step = await compiled;
    return engine;
  }

  async prefill(ids: number[], position: number): Promise<Pending> {
    this.place(position, ids.length);
    if (ids.length === 1) {
      this.write("ids", ids);
      await (this.useKernels ? this.launch(position) : this.replay());
      return { result: this.gpu.queue.onSubmittedWorkDone() };
    }
    this.write("prompt", ids);
    const feeds = { ...this.feeds, ids: this.tensor("prompt", "int32", [1, ids.length]) };
    await this.opened.session.run(feeds, this.fetches, PREFILL);
    return { result: this.gpu.queue.onSubmittedWorkDone() };
  }

  async feed(position: number): Promise<void> {
    this.place(position, 1);
    if (this.useKernels) this.encoded = this.step?.encode(this.gpu.createCommandEncoder(), position + 1);
    else await this.replay();
  }

  sample(draw: Draw): Pending {
    const encoder = this.encoded;
    this.encoded = undefined;
    return { result: this.sampler.sample(this.buffer("logits"), 0, draw, encoder) };
  }

  /** Feeds `token` at `position` both ways: the seconds that a step took, and the logits' relative distance. */
  async trial(token: number, position: number, steps: number) {
    if (!this.step) return { refusal: this.refusal };
    this.place(position, 1);
    this.write("ids", [token]);
    const measure = async (step: () => unknown) => {
      await step();
      const seconds = await this.time(steps, step);
      return {
        seconds,
        logits: floatsOf(await download(this.gpu, this.buffer("logits")), this.plan.logitsType),
      };
    };
    // Ours goes first, so that nothing the runtime leaves behind can pass for its result.
    const own = await measure(() => this.launch(position));
    const captured = await measure(() => this.replay());
    const length = (values: Float32Array) => Math.sqrt(values.reduce((sum, value) => sum + value * value, 0));
    const distance =
      length(own.logits.map((logit, index) => logit - captured.logits[index])) / length(captured.logits);
    return { kernels: own.seconds, capture: captured.seconds, distance };
  }

  /** The seconds of a step at `position`, and of each of its parts when run alone. Spoils the cache there. */
  async profile(position: number) {
    this.place(position, 1);
    const all = this.step?.dispatches ?? [];
    const seconds: Record<string, number> = {};
    for (const [part, dispatches] of [
      ["whole step", all] as const,
      ...Map.groupBy(all, ({ launch }) => launch.part),
    ]) {
      // Many to a submission, whose own cost would otherwise swamp a small part.
      const repeated = Array.from({ length: PROFILE_REPEATS }, () => dispatches).flat();
      seconds[part] = (await this.time(3, () => this.launch(position, repeated))) / PROFILE_REPEATS;
    }
    return seconds;
  }

  private async time(steps: number, step: () => unknown): Promise<number> {
    await this.gpu.queue.onSubmittedWorkDone();
    const started = performance.now();
    for (let count = 0; count < steps; count++) await step();
    await this.gpu.queue.onSubmittedWorkDone();
    return (performance.now() - started) / steps / 1000;
  }

  private launch(position: number, dispatches?: DecodeStep["dispatches"]): void {
    const encoder = this.gpu.createCommandEncoder();
    this.step?.encode(encoder, position + 1, dispatches);
    this.gpu.queue.submit([encoder.finish()]);
  }

  /** One step by ONNX Runtime, which captures it the first time. */
  private replay(): Promise<unknown> {
    return this.opened.session.run(this.feeds, this.fetches, DECODE);
  }

  private place(position: number, count: number): void {
    this.write("end", [position + count - 1]);
    this.write("total", [position + count]);
    this.write("last", [count - 1]);
  }

  private allocate(name: string, bytes: number): string {
    this.buffers.set(name, storage(this.gpu, bytes));
    return name;
  }

  private buffer(name: string): GPUBuffer {
    return this.buffers.get(name) as GPUBuffer;
  }

  private write(name: string, values: number[]): void {
    this.gpu.queue.writeBuffer(this.buffer(name), 0, Int32Array.from(values));
  }

  private tensor(name: string, dataType: Feed["type"] | "int32", dims: number[]): Tensor {
    return this.opened.ort.Tensor.fromGpuBuffer(this.buffer(name), { dataType, dims });
  }
}
