// A pass of ONNX Runtime on the fast path. It goes a section of the graph at a time, so that a prompt that
// nobody waits for any more soon leaves the GPU free.
import type { InferenceSession, Tensor } from "onnxruntime-web";
import type { Plan } from "../../generated/ports";

/** The GPU cannot drop what it has been given, and with less it would idle between sections. */
const IN_FLIGHT = 2;

type Tensors = Record<string, Tensor>;

export class Sections {
  private readonly order: {
    session: InferenceSession;
    inputs: readonly string[];
    outputs: readonly string[];
  }[];

  /** A graph that was not cut is its own only section. */
  constructor(
    private readonly gpu: GPUDevice,
    sessions: InferenceSession[],
    { sections }: Plan,
  ) {
    const [whole] = sessions;
    this.order = sections?.order.map((section) => ({ ...section, session: sessions[section.graph] })) ?? [
      { session: whole, inputs: whole.inputNames, outputs: whole.outputNames },
    ];
  }

  /** Fills the cache, unless it is abandoned on the way. A last section that only makes logits is left out. */
  async prefill(tensors: Tensors, signal: AbortSignal): Promise<void> {
    const done: Promise<unknown>[] = [];
    for (let index = 0; index < Math.max(1, this.order.length - 1); index++) {
      await done[index - IN_FLIGHT];
      if (signal.aborted) return;
      await this.run(index, tensors, -1);
      done.push(this.gpu.queue.onSubmittedWorkDone());
    }
  }

  /** The runtime captures each section's work the first time, so the tensors must always be the same. */
  async replay(tensors: Tensors): Promise<void> {
    for (const index of this.order.keys()) await this.run(index, tensors, index);
  }

  private run(index: number, tensors: Tensors, capture: number) {
    const { session, inputs, outputs } = this.order[index];
    const named = (own: readonly string[], names: readonly string[]) =>
      Object.fromEntries(own.map((name, at) => [name, tensors[names[at]]]));
    return session.run(named(session.inputNames, inputs), named(session.outputNames, outputs), {
      extra: { gpu_graph_id: `${capture}` },
    });
  }
}
