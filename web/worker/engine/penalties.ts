// Keeps each slot's tokens on the GPU and runs penalties.wgsl, so that a step with penalties does not wait for the CPU.
import { MAX_ROWS, MAX_SLOTS, PICKED, type Plan, type Row } from "../../generated/engine";
import { bind, readBack, staging, storage, uniform } from "./buffers";
import { compileStages } from "./compile";
import type { GpuSampler } from "./gpu-sampler";

/** The words of a row's `Penalties`, and the threads of a workgroup, in penalties.wgsl. */
const WORDS = 8;
const THREADS = 256;

export class GpuPenalties {
  private readonly history: GPUBuffer;
  private readonly settings: GPUBuffer;
  /** Resolves to nothing if the shader does not compile on this device. */
  private readonly compiled: Promise<{ pipelines: GPUComputePipeline[]; group: GPUBindGroup } | undefined>;

  constructor(
    private readonly gpu: GPUDevice,
    private readonly plan: Plan,
    private readonly sampler: GpuSampler,
    logits: GPUBuffer,
  ) {
    const stride = sampler.strideOf(plan.vocabulary);
    this.history = storage(gpu, 4 * MAX_SLOTS * plan.context);
    this.settings = uniform(gpu, 4 * WORDS * MAX_ROWS);
    const buffers = [this.settings, this.history, storage(gpu, 4 * MAX_ROWS * stride), logits];
    const constants = { CONTEXT: `${plan.context}u`, STRIDE: `${stride}u` };
    const kinds = ["uniform", "read-only-storage", "storage", "storage"] as const;
    this.compiled = compileStages(gpu, "penalties", ["count", "lower"], kinds, constants).then(
      ({ pipelines, layout }) => ({ pipelines, group: bind(gpu, layout, buffers) }),
      () => undefined,
    );
  }

  /**
   * Adds to `encoder` the work that penalises the rows' logits, and returns the rows without their penalties.
   * Where the CPU is to pick the tokens, the logits stay as they are, and each row gets its whole history instead.
   */
  async apply(rows: Row[], encoder: GPUCommandEncoder): Promise<Row[]> {
    const compiled = await this.compiled;
    if (!compiled || this.sampler.onCpu || rows.some(({ draw }) => draw.adjustments))
      return Promise.all(rows.map((row) => this.withWholeHistory(row)));

    const whole = new Uint32Array(WORDS * rows.length);
    const real = new Float32Array(whole.buffer);
    for (const [index, row] of rows.entries()) {
      if (!row.draw.penalties) continue;
      const { replyStart, repetition, presence, frequency } = row.draw.penalties;
      this.record(row, encoder);
      whole.set([row.slot, row.position + 1, replyStart], WORDS * index);
      real.set([repetition, presence, frequency], WORDS * index + 3);
    }
    this.gpu.queue.writeBuffer(this.settings, 0, whole);
    const longest = Math.max(...rows.map(({ position }) => position + 1));
    const pass = encoder.beginComputePass();
    pass.setBindGroup(0, compiled.group);
    for (const pipeline of compiled.pipelines) {
      pass.setPipeline(pipeline);
      pass.dispatchWorkgroups(rows.length, Math.ceil(longest / THREADS));
    }
    pass.end();
    return rows.map((row) => ({ ...row, draw: { ...row.draw, penalties: undefined } }));
  }

  /** Adds the row's new tokens to its slot's history. */
  private record({ slot, position, token, draw }: Row, encoder: GPUCommandEncoder): void {
    const tokens = Int32Array.from(draw.penalties?.tokens ?? []);
    const end = 4 * (slot * this.plan.context + position + 1);
    this.gpu.queue.writeBuffer(this.history, end - tokens.byteLength, tokens);
    if (token === PICKED) encoder.copyBufferToBuffer(this.sampler.picked, 4 * slot, this.history, end - 4, 4);
  }

  private async withWholeHistory(row: Row): Promise<Row> {
    const { penalties } = row.draw;
    if (!penalties) return row;
    const encoder = this.gpu.createCommandEncoder();
    this.record(row, encoder);
    const through = staging(this.gpu, 4 * (row.position + 1));
    const bytes = await readBack(this.gpu, encoder, this.history, through, 4 * row.slot * this.plan.context);
    through.destroy();
    return { ...row, draw: { ...row.draw, penalties: { ...penalties, tokens: [...new Int32Array(bytes)] } } };
  }
}
