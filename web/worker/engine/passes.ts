// Compiles and launches our own kernels, as backends/kernels in Python lays them out.
import type { Kernel, KernelPlan, Launch, Layout } from "../../generated/engine";
import { bindByName, type Compiled, compileKernel } from "./compile";
import type { Region } from "./regions";

interface Ready extends Compiled {
  groups: Map<Launch, GPUBindGroup>;
}

/** The rows of a pass, and the highest position among them. */
export interface Extent {
  rows: number;
  position: number;
  /** Takes the layouts that so many rows would. */
  asRows?: number;
}

export class Passes {
  private readonly compiling = new Map<Layout, Promise<void>>();
  private readonly ready = new Map<Layout, Ready>();
  /** For each kernel, the layouts in use, from the fewest rows to the most. */
  private readonly chosen: Layout[][];

  constructor(
    private readonly gpu: GPUDevice,
    readonly plan: KernelPlan,
    private readonly weights: Map<string, Region>,
    private readonly buffers: Map<string, GPUBuffer>,
  ) {
    this.chosen = plan.kernels.map(({ layouts }) =>
      [...Map.groupBy(layouts, ({ mostRows }) => mostRows).values()].map(([first]) => first),
    );
  }

  /** Uses a layout, which must have been compiled, in place of the one for the same rows. */
  choose(kernel: number, index: number): void {
    const layout = this.plan.kernels[kernel].layouts[index];
    this.chosen[kernel] = this.chosen[kernel].map((each) =>
      each.mostRows === layout.mostRows ? layout : each,
    );
  }

  /** Gets ready for passes of `launches` with so many rows. Rejects if the device cannot run a kernel. */
  async compile(launches: Launch[], rows: number): Promise<void> {
    const compiling = [...new Set(launches.map(({ kernel }) => kernel))].flatMap((index) => {
      const kernel = this.plan.kernels[index];
      const layouts = kernel.span ? this.chosen[index] : [this.layoutFor(index, rows)];
      return layouts.filter(({ across }) => across).map((layout) => this.compileLayout(kernel, layout));
    });
    await Promise.all(compiling);
  }

  compileLayout({ sources, entry, constants }: Kernel, layout: Layout): Promise<void> {
    const compile = async () => {
      const compiled = await compileKernel(this.gpu, [...sources, ...(layout.sources ?? [])], entry, {
        ...constants,
        ...layout.constants,
      });
      this.ready.set(layout, { ...compiled, groups: new Map() });
    };
    if (!this.compiling.has(layout)) this.compiling.set(layout, compile());
    return this.compiling.get(layout) as Promise<void>;
  }

  /** Call this when buffers have been replaced. */
  unbind(): void {
    for (const { groups } of this.ready.values()) groups.clear();
  }

  encode(
    launches: Launch[],
    { rows, position, asRows = rows }: Extent,
    options?: GPUComputePassDescriptor,
  ): GPUCommandEncoder {
    const encoder = this.gpu.createCommandEncoder();
    const pass = encoder.beginComputePass(options);
    for (const launch of launches) {
      const { down, span } = this.plan.kernels[launch.kernel];
      const depth = span ? Math.min(down, Math.floor(position / span) + 1) : down;
      const layout = this.layoutFor(launch.kernel, span ? asRows * depth : asRows);
      if (!layout.across) continue;
      const ready = this.ready.get(layout) as Ready;
      pass.setPipeline(ready.pipeline);
      pass.setBindGroup(0, ready.groups.get(launch) ?? this.bind(ready, launch));
      pass.dispatchWorkgroups(Math.ceil(rows / layout.rows), layout.across, depth);
    }
    pass.end();
    return encoder;
  }

  private layoutFor(kernel: number, rows: number): Layout {
    return this.chosen[kernel].find(({ mostRows }) => !mostRows || rows <= mostRows) as Layout;
  }

  private bind(ready: Ready, launch: Launch): GPUBindGroup {
    const bound = Object.entries(launch.buffers).map(([variable, name]): [string, GPUBufferBinding] => [
      variable,
      this.weights.get(name) ?? {
        buffer: this.buffers.get(name) as GPUBuffer,
        offset: launch.offsets?.[variable],
      },
    ]);
    const group = bindByName(this.gpu, ready, bound);
    ready.groups.set(launch, group);
    return group;
  }
}
