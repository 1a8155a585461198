// One step in Tabthink's own kernels, launched as graph/step.py lays them out, over the very weights that
// ONNX Runtime reads for prefill.
import { type Kernel, type Launch, type Layout, PAGE, type Row, type StepPlan } from "../../generated/ports";
import { bind } from "./buffers";
import { compileKernel } from "./compile";
import type { BYTES } from "./half";

interface Compiled {
  pipeline: GPUComputePipeline;
  groups: Map<Launch, GPUBindGroup>;
}

const layoutFor = ({ layouts }: Kernel, rows: number) =>
  layouts.find((layout) => layout.rows >= rows) ?? layouts[layouts.length - 1];

export class StepKernels {
  private readonly compiled = new Map<Layout, Compiled>();

  constructor(
    private readonly gpu: GPUDevice,
    readonly plan: StepPlan,
    private readonly type: keyof typeof BYTES,
    private readonly buffers: Map<string, GPUBuffer>,
  ) {}

  /** Gets ready for steps of up to so many rows. Rejects if the device cannot run a kernel. */
  async compile(rows: number): Promise<void> {
    const jobs = this.plan.kernels.flatMap((kernel) =>
      kernel.layouts
        .filter((layout) => layout.rows <= layoutFor(kernel, rows).rows && !this.compiled.has(layout))
        .map(async (layout) => {
          const constants = { ...kernel.constants, ...layout.constants };
          const pipeline = await compileKernel(this.gpu, this.type, kernel.sources, kernel.entry, constants);
          this.compiled.set(layout, { pipeline, groups: new Map() });
        }),
    );
    await Promise.all(jobs);
  }

  /** Call this when a buffer has been replaced. */
  unbind(name: string): void {
    const stale = this.plan.launches.filter(({ buffers }) => buffers.includes(name));
    for (const { groups } of this.compiled.values()) for (const launch of stale) groups.delete(launch);
  }

  encode(encoder: GPUCommandEncoder, rows: Row[], launches = this.plan.launches): void {
    const pages = Math.floor(Math.max(...rows.map(({ position }) => position)) / PAGE) + 1;
    const pass = encoder.beginComputePass();
    for (const launch of launches) {
      const kernel = this.plan.kernels[launch.kernel];
      const layout = layoutFor(kernel, rows.length);
      const compiled = this.compiled.get(layout) as Compiled;
      pass.setPipeline(compiled.pipeline);
      pass.setBindGroup(0, compiled.groups.get(launch) ?? this.bind(compiled, launch));
      pass.dispatchWorkgroups(Math.ceil(rows.length / layout.rows), layout.across, kernel.down || pages);
    }
    pass.end();
  }

  private bind({ pipeline, groups }: Compiled, launch: Launch): GPUBindGroup {
    const buffers = launch.buffers.map((name) => this.buffers.get(name));
    const group = bind(this.gpu, pipeline.getBindGroupLayout(0), buffers);
    groups.set(launch, group);
    return group;
  }
}
