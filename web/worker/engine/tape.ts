// The captured decode step as a list of dispatches, to replay in one pass with no runtime in between.
//
// This is the one module that leans on ONNX Runtime's internals. Under capture it dispatches attention
// indirectly, once a layer, and Chromium takes far longer to validate that than the GPU does to run it.
// The kernel wants a workgroup for each head and each 64 positions, and here that number is known.
// Python uses the tape only where a trial at load gives the same logits, sooner.

const TILE = 64;

interface Dispatch {
  pipeline: GPUComputePipeline;
  group: GPUBindGroup;
  /** Absent for attention, whose size follows the length in use. */
  size?: [number, number?, number?];
}

export class Tape {
  private constructor(
    readonly dispatches: Dispatch[],
    private readonly heads: number,
  ) {}

  /** Notes what `step` dispatches. Only this device is watched, and only meanwhile. */
  static async record(gpu: GPUDevice, heads: number, step: () => Promise<unknown>): Promise<Tape> {
    const dispatches: Dispatch[] = [];
    const create = gpu.createCommandEncoder.bind(gpu);
    gpu.createCommandEncoder = (descriptor) => {
      const encoder = create(descriptor);
      const begin = encoder.beginComputePass.bind(encoder);
      encoder.beginComputePass = (options) => watch(begin(options), dispatches);
      return encoder;
    };
    try {
      await step();
    } finally {
      Reflect.deleteProperty(gpu, "createCommandEncoder");
    }
    return new Tape(dispatches, heads);
  }

  /** One step over a sequence of `total` tokens. */
  play(encoder: GPUCommandEncoder, total: number, dispatches = this.dispatches): void {
    const pass = encoder.beginComputePass();
    const attention: Dispatch["size"] = [this.heads * Math.ceil(total / TILE)];
    for (const { pipeline, group, size = attention } of dispatches) {
      pass.setPipeline(pipeline);
      pass.setBindGroup(0, group);
      pass.dispatchWorkgroups(...size);
    }
    pass.end();
  }
}

function watch(pass: GPUComputePassEncoder, dispatches: Dispatch[]): GPUComputePassEncoder {
  const state = {} as Dispatch;
  const notes: Record<string, (...values: never[]) => unknown> = {
    setPipeline: (pipeline: GPUComputePipeline) => Object.assign(state, { pipeline }),
    setBindGroup: (_: number, group: GPUBindGroup) => Object.assign(state, { group }),
    dispatchWorkgroups: (...size: [number, number, number]) => dispatches.push({ ...state, size }),
    dispatchWorkgroupsIndirect: () => dispatches.push({ ...state }),
  };
  for (const [name, note] of Object.entries(notes)) {
    const method = Reflect.get(pass, name).bind(pass);
    Reflect.set(pass, name, (...values: never[]) => {
      note(...values);
      return method(...values);
    });
  }
  return pass;
}
