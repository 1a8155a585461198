// Runs sampler.wgsl. Only the picked token comes back from the GPU.
import type { Draw } from "../../generated/ports";
import { readBack, staging, storage } from "./buffers";
import type { BYTES } from "./half";
import code from "./kernels/sampler.wgsl?raw";

const STAGES = ["peaks", "coarse", "fine_k", "fine_p", "weigh", "pick"] as const;
const BLOCK = 1024;

export class GpuSampler {
  /** Holds the picked token as an int32, ready to be the next step's input. */
  readonly picked: GPUBuffer;
  private readonly blocks: number;
  private readonly layout: GPUBindGroupLayout;
  private readonly pipelines: GPUComputePipeline[];
  private readonly params: GPUBuffer;
  private readonly reported: GPUBuffer;
  private readonly scratch: GPUBuffer[];
  private readonly spare: GPUBuffer[] = [];
  private bound?: { logits: GPUBuffer; group: GPUBindGroup };

  constructor(
    private readonly gpu: GPUDevice,
    vocabulary: number,
    type: keyof typeof BYTES,
  ) {
    this.blocks = Math.ceil(vocabulary / BLOCK);
    this.params = gpu.createBuffer({ size: 32, usage: GPUBufferUsage.UNIFORM | GPUBufferUsage.COPY_DST });
    this.picked = storage(gpu, 4);
    this.reported = storage(gpu, 4);
    this.scratch = [storage(gpu, 16 * this.blocks), storage(gpu, 16 * BLOCK)];
    const kinds = ["uniform", "read-only-storage", "storage", "storage", "storage", "storage"] as const;
    this.layout = gpu.createBindGroupLayout({
      entries: kinds.map((type, binding) => ({
        binding,
        visibility: GPUShaderStage.COMPUTE,
        buffer: { type },
      })),
    });
    const module = gpu.createShaderModule({ code });
    const layout = gpu.createPipelineLayout({ bindGroupLayouts: [this.layout] });
    const constants = { VOCABULARY: vocabulary, HALF: Number(type === "float16") };
    this.pipelines = STAGES.map((entryPoint) =>
      gpu.createComputePipeline({ label: entryPoint, layout, compute: { module, entryPoint, constants } }),
    );
  }

  /** Picks from the row that starts `offset` elements into `logits`, after the work already in `encoder`. */
  async sample(logits: GPUBuffer, offset: number, draw: Draw, encoder = this.gpu.createCommandEncoder()) {
    const params = new Float32Array([draw.temperature, draw.topP, draw.random, 0, 0]);
    new Uint32Array(params.buffer).set([draw.topK, offset], 3);
    this.gpu.queue.writeBuffer(this.params, 0, params);

    const [random, topK, topP] = [draw.temperature > 0, draw.topK > 0, draw.topP < 1];
    const needed = { peaks: true, coarse: topK || topP, fine_k: topK, fine_p: topP, weigh: true, pick: true };
    const pass = encoder.beginComputePass();
    pass.setBindGroup(0, this.bind(logits));
    STAGES.forEach((stage, index) => {
      if (random ? needed[stage] : stage === "peaks" || stage === "pick") {
        pass.setPipeline(this.pipelines[index]);
        pass.dispatchWorkgroups(stage === "pick" ? 1 : this.blocks);
      }
    });
    pass.end();

    const through = this.spare.pop() ?? staging(this.gpu, 4);
    const [token] = new Int32Array(await readBack(this.gpu, encoder, this.reported, through));
    this.spare.push(through);
    return token;
  }

  private bind(logits: GPUBuffer): GPUBindGroup {
    if (this.bound?.logits !== logits) {
      const buffers = [this.params, logits, ...this.scratch, this.picked, this.reported];
      const entries = buffers.map((buffer, binding) => ({ binding, resource: { buffer } }));
      this.bound = { logits, group: this.gpu.createBindGroup({ layout: this.layout, entries }) };
    }
    return this.bound.group;
  }
}
