// The fast path on WebGPU. Every input and output is a fixed buffer, the cache is updated in place, and the
// sampler writes the next input itself, so a step never waits for the CPU.
import type { Tensor } from "onnxruntime-web";
import { type Feed, type Launch, MAX_ROWS, PICKED, type Plan, type Row } from "../../generated/ports";
import { download, storage, watchingMemory } from "./buffers";
import type { GpuSampler } from "./gpu-sampler";
import { BYTES, floatsOf } from "./half";
import { type Engine, type Pending, type Pick, tokenOf } from "./messages";
import { Pool } from "./pool";
import { recyclingBuffers } from "./recycle";
import { Sections } from "./sections";
import type { Opened } from "./session";
import { StepKernels } from "./step";
import { upload } from "./upload";
import { sizeOf } from "./weights";

const carried = (plan: Plan) => Object.entries(plan.sections?.carried ?? {});
const uploaded = (plan: Plan) => (plan.step ? Object.entries(plan.data) : []);

export class FixedEngine implements Engine {
  /** Step with our own kernels, and not by ONNX Runtime's graph capture, which takes one row. */
  useKernels = false;
  readonly kernels?: StepKernels;
  private readonly pool: Pool;
  private readonly buffers = new Map<string, GPUBuffer>();
  private readonly sections: Sections;
  /** The graph's inputs and outputs, as they are for one token. */
  private readonly tensors: Record<string, Tensor>;

  /** The logits are already those of the position after this row, fed with its pick. */
  private continued?: { row: Row; picks: Pending<Pick[]>["result"] };

  private constructor(
    private readonly opened: Opened,
    readonly gpu: GPUDevice,
    private readonly plan: Plan,
    private readonly sampler: GpuSampler,
  ) {
    this.buffers.set("rows", sampler.rows).set("picked", sampler.picked);
    this.sections = new Sections(gpu, opened.sessions, plan);
    this.allocate("ids", 4 * opened.maxChunk);
    for (const [name, width] of carried(plan))
      this.allocate(name, opened.maxChunk * width * BYTES[plan.cacheType]);
    this.tensors = this.tensorsFor(1);
    for (const name of ["end", "total", "last"])
      this.tensors[name] = this.tensor(this.allocate(name, 4), "int32", [1]);
    this.allocate("logits", MAX_ROWS * plan.vocabulary * BYTES[plan.logitsType]);
    this.tensors.logits = this.tensor("logits", plan.logitsType, [1, 1, plan.vocabulary]);
    for (const { past, present } of plan.cache) {
      this.allocate(past, plan.kvHeads * plan.context * plan.headSize * BYTES[plan.cacheType]);
      this.tensors[past] = this.tensor(past, plan.cacheType, [1, plan.kvHeads, plan.context, plan.headSize]);
      this.tensors[present] = this.tensors[past];
    }
    for (const [name, bytes] of Object.entries(plan.step?.scratch ?? {})) this.allocate(name, bytes);
    for (const [name, spans] of uploaded(plan)) this.allocate(name, sizeOf(spans));
    for (const { name, type, shape, data } of plan.feeds) this.tensors[name] = this.tensor(data, type, shape);
    this.kernels = plan.step && new StepKernels(gpu, plan.step, plan.cacheType, this.buffers);
    this.pool = new Pool(gpu, plan, this.buffers, (name) => this.kernels?.unbind(name));
  }

  static async open(opened: Opened, gpu: GPUDevice, plan: Plan, sampler: GpuSampler): Promise<FixedEngine> {
    const made = await watchingMemory(gpu, async () => ({
      result: new FixedEngine(opened, gpu, plan, sampler),
    }));
    const engine = await made.result;
    const weights = uploaded(plan).map(([name, spans]) => ({ buffer: engine.buffer(name), spans }));
    // The kernels compile while the weights come in.
    const compiled = [sampler.pipelines(plan.vocabulary), engine.compile(1), engine.pool.compile()];
    await Promise.all([...compiled, upload(gpu, weights)]);
    return engine;
  }

  /** Compiles the kernels for steps of up to so many rows. Gives why the device refuses them, or "". */
  async compile(rows: number): Promise<string> {
    return (await this.kernels?.compile(rows).catch(String)) ?? "";
  }

  grow(pages: number): Promise<boolean> {
    return this.pool.grow(pages);
  }

  arrange(slot: number, pages: number[], source: number, length: number): void {
    this.continued = undefined;
    this.pool.arrange(slot, pages, source, length);
  }

  async prefill(slot: number, ids: number[], position: number, signal: AbortSignal): Promise<Pending> {
    this.write("ids", ids);
    const tensors = { ...this.tensors, ...this.tensorsFor(ids.length) };
    const pass = () => recyclingBuffers(this.gpu, () => this.sections.prefill(tensors, signal));
    await this.run(slot, position, ids.length, pass);
    return { result: this.gpu.queue.onSubmittedWorkDone() };
  }

  async step(rows: Row[]): Promise<Pending<Pick[]>> {
    const [row] = rows;
    let encoder: GPUCommandEncoder | undefined;
    if (rows.length === 1 && (await this.hasLogitsOf(row))) this.sampler.setRows(rows);
    else encoder = this.useKernels ? this.encode(rows) : await this.replay(row);
    const picks = await this.sampler.sample(this.buffer("logits"), this.plan.vocabulary, rows, encoder);
    if (row.continues && this.useKernels) {
      this.gpu.queue.submit([this.encode([{ ...row, position: row.position + 1, token: PICKED }]).finish()]);
      this.continued = { row, picks: picks.result };
    }
    return picks;
  }

  /** The step in our kernels, or only the given launches of it, yet to be submitted. */
  encode(rows: Row[], launches?: Launch[]): GPUCommandEncoder {
    this.continued = undefined;
    this.sampler.setRows(rows);
    for (const { slot, position } of rows) this.pool.overwrite(slot, position);
    const encoder = this.gpu.createCommandEncoder();
    this.kernels?.encode(encoder, rows, launches);
    return encoder;
  }

  /** One row by ONNX Runtime, which captures its work the first time. */
  async replay(row: Row): Promise<undefined> {
    this.sampler.setRows([row]);
    if (row.token === PICKED) {
      const encoder = this.gpu.createCommandEncoder();
      encoder.copyBufferToBuffer(this.sampler.picked, 4 * row.slot, this.buffer("ids"), 0, 4);
      this.gpu.queue.submit([encoder.finish()]);
    } else this.write("ids", [row.token]);
    await this.run(row.slot, row.position, 1, () => this.sections.replay(this.tensors));
  }

  /** The logits of the last step's first rows, which are then wiped so that they cannot pass for the next's. */
  async takeLogits(rows: number): Promise<Float32Array> {
    const { gpu, plan } = this;
    const bytes = download(gpu, this.buffer("logits"), rows * plan.vocabulary * BYTES[plan.logitsType]);
    const encoder = gpu.createCommandEncoder();
    encoder.clearBuffer(this.buffer("logits"));
    gpu.queue.submit([encoder.finish()]);
    return floatsOf(await bytes, plan.logitsType);
  }

  private async hasLogitsOf({ slot, position, token }: Row): Promise<boolean> {
    const { row, picks = [] } = this.continued ?? {};
    this.continued = undefined;
    if (row?.slot !== slot || row.position + 1 !== position) return false;
    return token === tokenOf((await picks)[0]);
  }

  private run(slot: number, position: number, count: number, pass: () => Promise<void>) {
    this.continued = undefined;
    this.write("end", [position + count - 1]);
    this.write("total", [position + count]);
    this.write("last", [count - 1]);
    return this.pool.inWorkspace(slot, position, count, pass);
  }

  /** Those whose shape has the count of tokens. */
  private tensorsFor(count: number): Record<string, Tensor> {
    const tensors: Record<string, Tensor> = { ids: this.tensor("ids", "int32", [1, count]) };
    for (const [name, width] of carried(this.plan))
      tensors[name] = this.tensor(name, this.plan.cacheType, [1, count, width]);
    return tensors;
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
