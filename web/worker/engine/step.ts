// One decode step in Tabthink's own kernels, launched as graph/step.py lays them out, over the very buffers
// that ONNX Runtime reads for prefill.
import type { Launch, Step } from "../../generated/ports";
import attention from "./kernels/attention.wgsl?raw";
import embed from "./kernels/embed.wgsl?raw";
import matrix from "./kernels/matrix.wgsl?raw";
import vector from "./kernels/vector.wgsl?raw";

const SOURCES = { attention, embed, matrix };
const STORED = { float16: "enable f16; alias Stored = f16;", float32: "alias Stored = f32;" };

interface Dispatch {
  launch: Launch;
  pipeline: GPUComputePipeline;
  group: GPUBindGroup;
}

export class DecodeStep {
  private constructor(
    readonly dispatches: Dispatch[],
    private readonly tile: number,
  ) {}

  /** Rejects, and leaves the device working, if it cannot run a kernel. */
  static async compile(
    gpu: GPUDevice,
    step: Step,
    type: keyof typeof STORED,
    buffers: Map<string, GPUBuffer>,
  ) {
    const pipelines = new Map<string, Promise<GPUComputePipeline>>();

    function pipelineOf({ source, kernel, constants }: Launch): Promise<GPUComputePipeline> {
      const declared = Object.entries(constants).map(([name, value]) => `const ${name} = ${value};`);
      const key = kernel + declared;
      let pipeline = pipelines.get(key);
      if (!pipeline) {
        gpu.pushErrorScope("validation");
        const module = gpu.createShaderModule({
          code: [STORED[type], ...declared, vector, SOURCES[source]].join("\n"),
        });
        pipeline = gpu.popErrorScope().then((error) => {
          if (error) throw new Error(error.message);
          return gpu.createComputePipelineAsync({ layout: "auto", compute: { module, entryPoint: kernel } });
        });
        pipelines.set(key, pipeline);
      }
      return pipeline;
    }

    const dispatches = step.launches.map(async (launch) => {
      const pipeline = await pipelineOf(launch);
      const entries = launch.buffers.map((name, binding) => ({
        binding,
        resource: { buffer: buffers.get(name) as GPUBuffer },
      }));
      return {
        launch,
        pipeline,
        group: gpu.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries }),
      };
    });
    return new DecodeStep(await Promise.all(dispatches), step.tile);
  }

  /** One step over a sequence of `total` tokens. */
  encode(encoder: GPUCommandEncoder, total: number, dispatches = this.dispatches): GPUCommandEncoder {
    const pass = encoder.beginComputePass();
    for (const { launch, pipeline, group } of dispatches) {
      pass.setPipeline(pipeline);
      pass.setBindGroup(0, group);
      pass.dispatchWorkgroups(launch.across, launch.down || Math.ceil(total / this.tile));
    }
    pass.end();
    return encoder;
  }
}
