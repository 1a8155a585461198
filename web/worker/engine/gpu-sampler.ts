// Runs sampler.wgsl. Only the picked tokens come back from the GPU.
import { type Draw, MAX_ROWS, MAX_SLOTS, type Row } from "../../generated/engine";
import { bind, download, readBack, staging, storage, uniform } from "./buffers";
import { compileStages, type Stages } from "./compile";
import { sampleOnCpu } from "./cpu-sampler";
import { BYTES, floatsOf, widen } from "./half";
import { type Pending, type Pick, tokenOf } from "./messages";
import { packRows, ROWS_BYTES } from "./rows";

const BLOCK = 1024;
/** The entry points in order, each with the draws that need it. */
const STAGES: Record<string, (draw: Draw) => boolean> = {
  peaks: () => true,
  coarse: ({ temperature, topK, topP }) => temperature > 0 && (topK > 0 || topP < 1),
  fine_k: ({ temperature, topK }) => temperature > 0 && topK > 0,
  fine_p: ({ temperature, topP }) => temperature > 0 && topP < 1,
  weigh: ({ temperature }) => temperature > 0,
  pick: () => true,
};

export class GpuSampler {
  /** Bring the logits back and draw on the CPU: for a GPU that refuses the sampler, or draws wrongly with it. */
  onCpu = false;
  /** Why the sampler does not compile here, or "". */
  private refusal = "";
  /** The step's rows, which the step's kernels read too. */
  readonly rows: GPUBuffer;
  /** Each slot's last token as an int32, ready to be the next step's input. */
  readonly picked: GPUBuffer;
  private readonly reported: GPUBuffer;
  private readonly scratch: GPUBuffer[];
  private readonly masks: GPUBuffer;
  private masked = 0;
  private readonly spare: GPUBuffer[] = [];
  private compiled?: { vocabulary: number; stages: Promise<Stages | undefined> };
  private bound?: { logits: GPUBuffer; group: GPUBindGroup };

  constructor(
    private readonly gpu: GPUDevice,
    private readonly type: keyof typeof BYTES,
    /** Each row of logits is padded to a multiple of so many. */
    private readonly unit: number,
  ) {
    this.rows = uniform(gpu, ROWS_BYTES);
    this.picked = storage(gpu, 4 * (MAX_SLOTS + 1));
    this.reported = storage(gpu, 4 * MAX_ROWS);
    this.scratch = [storage(gpu, 20 * BLOCK * MAX_ROWS), storage(gpu, 16 * BLOCK * MAX_ROWS)];
    this.masks = storage(gpu, 4 + (MAX_ROWS * BLOCK * BLOCK) / 8);
  }

  setRows(rows: Row[]): void {
    this.gpu.queue.writeBuffer(this.rows, 0, packRows(rows));
  }

  /** Picks from `logits` [rows, vocabulary], after the work already in `encoder`. Call `setRows` first. */
  async sample(
    logits: GPUBuffer,
    vocabulary: number,
    rows: Row[],
    encoder = this.gpu.createCommandEncoder(),
  ): Promise<Pending<Pick[]>> {
    const stages = this.onCpu ? undefined : await this.stages(vocabulary);
    if (!stages || rows.some(({ draw }) => draw.adjustments || draw.penalties)) {
      return { result: await this.sampleDownloaded(logits, vocabulary, rows, encoder) };
    }
    this.setMasks(rows, vocabulary);
    const pass = encoder.beginComputePass();
    pass.setBindGroup(0, this.bind(logits, stages.layout));
    Object.entries(STAGES).forEach(([stage, needs], index) => {
      if (rows.some(({ draw }) => needs(draw))) {
        pass.setPipeline(stages.pipelines[index]);
        pass.dispatchWorkgroups(rows.length, stage === "pick" ? 1 : Math.ceil(vocabulary / BLOCK));
      }
    });
    pass.end();

    const through = this.spare.pop() ?? staging(this.gpu, 4 * MAX_ROWS);
    const result = readBack(this.gpu, encoder, this.reported, through).then((bytes) => {
      this.spare.push(through);
      return [...new Int32Array(bytes, 0, rows.length)];
    });
    return { result };
  }

  /**
   * The tokens that the GPU, and then the CPU, picks for each draw from the same made-up logits.
   * If the sampler does not compile, the reason stands in place of the GPU's tokens.
   */
  async compare(draws: Draw[], vocabulary: number): Promise<[Pick[] | string, Pick[]]> {
    // As float16: 32 tokens from 4 to 8, in no order and spread over the vocabulary; all others at -512.
    const halves = new Uint16Array(vocabulary + (vocabulary % 2)).fill(0xe000);
    for (let index = 0; index < 32; index++) {
      halves[Math.floor(((index + 0.5) * vocabulary) / 32)] = 0x4400 + 32 * ((index * 13) % 32);
    }
    const floats = widen(halves);
    const logits = storage(this.gpu, floats.byteLength);
    this.gpu.queue.writeBuffer(logits, 0, this.type === "float16" ? halves : floats);
    const picks = [];
    for (const draw of draws) {
      const rows = [{ slot: MAX_SLOTS, position: 0, token: 0, draw }];
      this.setRows(rows);
      picks.push((await this.sample(logits, vocabulary, rows)).result);
    }
    const onCpu = draws.map((draw) => sampleOnCpu(floats.subarray(0, vocabulary), draw));
    const onGpu = (await Promise.all(picks)).flat();
    logits.destroy();
    return [this.refusal || onGpu, onCpu];
  }

  /** The first word has a bit for each row that has a mask. The masks follow, each with room for all tokens. */
  private setMasks(rows: Row[], vocabulary: number): void {
    const size = 4 * Math.ceil(vocabulary / 32);
    const masked = rows.reduce((bits, { draw }, row) => bits | (draw.mask ? 1 << row : 0), 0);
    if (masked !== this.masked) this.gpu.queue.writeBuffer(this.masks, 0, Uint32Array.of(masked));
    this.masked = masked;
    for (const [row, { draw }] of rows.entries()) {
      if (!draw.mask) continue;
      const whole = new Uint8Array(size);
      whole.set(draw.mask.subarray(0, size));
      this.gpu.queue.writeBuffer(this.masks, 4 + row * size, whole);
    }
  }

  private async sampleDownloaded(logits: GPUBuffer, width: number, rows: Row[], encoder: GPUCommandEncoder) {
    const stride = this.strideOf(width);
    const bytes = await download(
      this.gpu,
      logits,
      ((rows.length - 1) * stride + width) * BYTES[this.type],
      encoder,
    );
    const floats = floatsOf(bytes, this.type);
    return rows.map(({ slot, draw }, row) => {
      const pick = sampleOnCpu(floats.subarray(row * stride, row * stride + width), draw);
      this.gpu.queue.writeBuffer(this.picked, 4 * slot, Int32Array.of(Math.max(0, tokenOf(pick))));
      return pick;
    });
  }

  /** Compiles on first use. If that fails, it resolves to nothing, and tokens are drawn on the CPU. */
  stages(vocabulary: number): Promise<Stages | undefined> {
    if (this.compiled?.vocabulary !== vocabulary) {
      const stages = this.compile(vocabulary).catch((cause) => {
        this.onCpu = true;
        this.refusal = String(cause);
        return undefined;
      });
      this.compiled = { vocabulary, stages };
    }
    return this.compiled.stages;
  }

  private compile(vocabulary: number): Promise<Stages> {
    const constants = {
      VOCABULARY: `${vocabulary}u`,
      STRIDE: `${this.strideOf(vocabulary)}u`,
      HALF: `${this.type === "float16"}`,
    };
    const read = "read-only-storage";
    const kinds = ["uniform", read, "storage", "storage", "storage", "storage", read] as const;
    return compileStages(this.gpu, "sampler", Object.keys(STAGES), kinds, constants);
  }

  /** The length of a row of logits, with its padding. */
  strideOf(vocabulary: number): number {
    return Math.ceil(vocabulary / this.unit) * this.unit;
  }

  private bind(logits: GPUBuffer, layout: GPUBindGroupLayout): GPUBindGroup {
    if (this.bound?.logits !== logits) {
      const buffers = [this.rows, logits, ...this.scratch, this.picked, this.reported, this.masks];
      this.bound = { logits, group: bind(this.gpu, layout, buffers) };
    }
    return this.bound.group;
  }
}
