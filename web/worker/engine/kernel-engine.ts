// A model in our own WebGPU kernels. The caches are updated in place, and the sampler writes the next input itself, so
// a step never waits for the CPU.
import { type KernelPlan, type Launch, MAX_ROWS, PICKED, type Plan, type Row } from "../../generated/engine";
import { download, storage, watchingMemory } from "./buffers";
import { hasPackedProducts } from "./device";
import type { GpuSampler } from "./gpu-sampler";
import { type Engine, type Pending, type Pick, tokenOf } from "./messages";
import { type Extent, Passes } from "./passes";
import { GpuPenalties } from "./penalties";
import { Pool } from "./pool";
import type { Region } from "./regions";
import { packChunk } from "./rows";
import { States } from "./states";
import { allocateWeights, upload } from "./upload";

/** Scratch buffers have room for a multiple of so many rows, which is a multiple of every tile's. */
const ROWS_UNIT = 128;
/**
 * A chunk is submitted in sections of about so many milliseconds. A GPU cannot drop what it has been given, draws no
 * frame meanwhile, and is reset by its watchdog if that takes seconds.
 */
const SECTION_MS = 12;
/** Answers can come in bursts, so one quick section is no reason for a much longer one. */
const MOST_GROWTH = 3;
/** With fewer sections in flight, the GPU would idle between them. */
const IN_FLIGHT = 2;
/** The work of a section, in launches times rows, until one has been timed. */
const FIRST_SECTION = 2048;

export class KernelEngine implements Engine {
  readonly passes: Passes;
  readonly states: States;
  /** The kind of pass that reads prompts. */
  chunkKind: string;
  private readonly pool: Pool;
  private readonly weights: Map<string, Region>;
  /** All but the weights. */
  private readonly buffers = new Map<string, GPUBuffer>();
  /** Made for the first step that has penalties. */
  private penalties?: GpuPenalties;
  private scratchRows = 0;
  /** In launches times rows. Fewer rows than ROWS_UNIT take about as long as that many. */
  private sectionWork = FIRST_SECTION;
  /** The logits are already those of the position after this row, fed with its pick. */
  private continued?: { row: Row; picks: Pending<Pick[]>["result"] };

  private constructor(
    readonly gpu: GPUDevice,
    readonly plan: Plan,
    readonly kernels: KernelPlan,
    private readonly sampler: GpuSampler,
  ) {
    const { buffers } = this;
    buffers.set("rows", sampler.rows).set("picked", sampler.picked);
    buffers.set("tokens", storage(gpu, 4 * plan.maxChunk));
    for (const name of ["unread", "unwritten"]) buffers.set(name, storage(gpu, 16));
    for (const [name, bytes] of Object.entries(kernels.stepScratch))
      buffers.set(name, storage(gpu, bytes * MAX_ROWS));
    this.weights = allocateWeights(gpu, plan);
    this.passes = new Passes(gpu, kernels, this.weights, buffers);
    this.pool = new Pool(gpu, kernels.pools, plan.context, buffers, () => this.passes.unbind());
    this.states = new States(gpu, kernels.states, buffers, () => this.passes.unbind());
    this.chunkKind = "rounded chunk" in kernels.passes && hasPackedProducts(gpu) ? "rounded chunk" : "chunk";
    this.provideRows(MAX_ROWS);
  }

  /** `chunkKind` is the one that this device has been found to be quicker with, if any. */
  static async open(
    gpu: GPUDevice,
    plan: Plan,
    sampler: GpuSampler,
    chunkKind?: string,
  ): Promise<KernelEngine> {
    const made = await watchingMemory(gpu, async () => ({
      result: new KernelEngine(gpu, plan, plan.kernels as KernelPlan, sampler),
    }));
    const engine = await made.result;
    engine.chunkKind = chunkKind ?? engine.chunkKind;
    // The kernels compile while the weights come in. Whoever needs one first hears if it fails.
    for (const [kind, rows] of [
      ["step", 1],
      [engine.chunkKind, 1],
      [engine.chunkKind, plan.maxChunk],
    ] as const)
      engine.compile(kind, rows).catch(() => {});
    await Promise.all([sampler.stages(plan.vocabulary), upload(gpu, plan, engine.weights)]);
    return engine;
  }

  /** A device that reads prompts with packed products uses them for its steps too. */
  get stepKind(): string {
    return this.chunkKind === "chunk" ? "step" : "rounded step";
  }

  /** Rejects if the device refuses a kernel. The kind "step" stands for `stepKind`. */
  compile(kind: string, rows: number): Promise<void> {
    return this.passes.compile(this.kernels.passes[kind === "step" ? this.stepKind : kind], rows);
  }

  grow(pages: number): Promise<boolean> {
    return this.pool.grow(pages);
  }

  arrange(slot: number, pages: number[], source: number, length: number): void {
    this.continued = undefined;
    this.pool.arrange(slot, pages, source, length);
    this.states.provide(slot);
  }

  save(slot: number, checkpoint: number): void {
    this.states.save(slot, checkpoint);
  }

  restore(slot: number, checkpoint: number): void {
    this.states.restore(slot, checkpoint);
  }

  async prefill(slot: number, ids: number[], position: number, signal: AbortSignal): Promise<Pending> {
    const { queue } = this.gpu;
    await this.compile(this.chunkKind, ids.length);
    const extent = this.setChunk(slot, ids, position);
    const launches = this.kernels.passes[this.chunkKind];
    const rows = Math.max(ids.length, ROWS_UNIT);
    const done: Promise<unknown>[] = [];
    let latestEnd = 0;
    for (let first = 0; first < launches.length; ) {
      await done.at(-IN_FLIGHT);
      if (signal.aborted) return { result: null };
      const wanted = Math.ceil(this.sectionWork / rows);
      const [section, sent] = [launches.slice(first, first + wanted), performance.now()];
      first += wanted;
      queue.submit([this.passes.encode(section, extent).finish()]);
      const timed = () => {
        const ms = performance.now() - Math.max(sent, latestEnd);
        latestEnd = performance.now();
        // The rest of a chunk that ends soon says nothing about how long a section could be.
        if (section.length === wanted || ms > SECTION_MS)
          this.sectionWork = section.length * rows * Math.min(SECTION_MS / ms, MOST_GROWTH);
      };
      done.push(queue.onSubmittedWorkDone().then(timed));
    }
    return { result: done.at(-1) };
  }

  async step(rows: Row[]): Promise<Pending<Pick[]>> {
    const { gpu, plan, sampler } = this;
    const [[row], logits] = [rows, this.buffer("logits")];
    const isComputed = rows.length === 1 && (await this.hasLogitsOf(row));
    if (isComputed) sampler.setRows(rows);
    const encoder = isComputed ? gpu.createCommandEncoder() : this.encodeStep(rows);
    let drawn = rows;
    if (rows.some(({ draw }) => draw.penalties)) {
      this.penalties ??= new GpuPenalties(gpu, plan, sampler, logits);
      drawn = await this.penalties.apply(rows, encoder);
    }
    const picks = await sampler.sample(logits, plan.vocabulary, drawn, encoder);
    if (row.continues) {
      this.gpu.queue.submit([
        this.encodeStep([{ ...row, position: row.position + 1, token: PICKED }]).finish(),
      ]);
      this.continued = { row, picks: picks.result };
    }
    return picks;
  }

  /** A step, or only the given launches of it, yet to be submitted. */
  encodeStep(rows: Row[], launches: Launch[] = this.kernels.passes[this.stepKind]): GPUCommandEncoder {
    return this.passes.encode(launches, this.setStep(rows));
  }

  /** Writes what the launches of a step read. */
  setStep(rows: Row[]): Extent {
    this.continued = undefined;
    this.sampler.setRows(rows);
    return { rows: rows.length, position: Math.max(...rows.map(({ position }) => position)) };
  }

  /** Writes what the launches of a chunk read. */
  setChunk(slot: number, ids: number[], position: number): Extent {
    this.continued = undefined;
    this.provideRows(ids.length);
    this.gpu.queue.writeBuffer(this.buffer("tokens"), 0, Int32Array.from(ids));
    this.gpu.queue.writeBuffer(this.sampler.rows, 0, packChunk(slot, position, ids.length));
    return { rows: ids.length, position: position + ids.length - 1 };
  }

  async takeLogits(): Promise<Float32Array> {
    return (await this.take("logits", 1, this.plan.vocabulary))[0];
  }

  /** A buffer's first rows. They are then wiped, so that they cannot pass for the next pass's. */
  async take(name: string, rows: number, width: number): Promise<Float32Array[]> {
    const { gpu } = this;
    const stride = Math.ceil(width / 4) * 4;
    const bytes = download(gpu, this.buffer(name), 4 * rows * stride);
    const encoder = gpu.createCommandEncoder();
    encoder.clearBuffer(this.buffer(name));
    gpu.queue.submit([encoder.finish()]);
    const floats = new Float32Array(await bytes);
    return Array.from({ length: rows }, (_, row) => floats.subarray(row * stride, row * stride + width));
  }

  private async hasLogitsOf({ slot, position, token }: Row): Promise<boolean> {
    const { row, picks = [] } = this.continued ?? {};
    this.continued = undefined;
    if (row?.slot !== slot || row.position + 1 !== position) return false;
    return token === tokenOf((await picks)[0]);
  }

  /** The scratch buffers grow with the longest chunk, so a device that reads short ones keeps them small. */
  private provideRows(rows: number): void {
    if (rows <= this.scratchRows) return;
    this.scratchRows = Math.ceil(rows / ROWS_UNIT) * ROWS_UNIT;
    for (const [name, bytes] of Object.entries(this.kernels.scratch)) {
      this.buffers.get(name)?.destroy();
      this.buffers.set(name, storage(this.gpu, bytes * this.scratchRows));
    }
    this.passes.unbind();
  }

  private buffer(name: string): GPUBuffer {
    return this.buffers.get(name) as GPUBuffer;
  }
}
