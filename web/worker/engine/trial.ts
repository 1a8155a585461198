// Measurements of the fast path on this GPU, from which Python chooses how to step.
import type { Row } from "../../generated/ports";
import type { FixedEngine } from "./fixed";
import type { Way } from "./messages";

/** Many to a submission, whose own cost would otherwise swamp a small part of a step. */
const PROFILE_REPEATS = 16;

async function secondsOf(gpu: GPUDevice, repeats: number, work: () => unknown): Promise<number> {
  await gpu.queue.onSubmittedWorkDone();
  const started = performance.now();
  for (let count = 0; count < repeats; count++) await work();
  await gpu.queue.onSubmittedWorkDone();
  return (performance.now() - started) / repeats / 1000;
}

/** The length of the difference, as a share of the length of `reference`. */
function distance(values: Float32Array, reference: Float32Array): number {
  let [apart, whole] = [0, 0];
  for (let index = 0; index < reference.length; index++) {
    apart += (values[index] - reference[index]) ** 2;
    whole += reference[index] ** 2;
  }
  return Math.sqrt(apart / whole);
}

/** Computes `rows` each way: the seconds that a step takes, and how far its worst row is from the first way's. */
export async function trial(engine: FixedEngine, rows: Row[], ways: Way[], repeats: number) {
  const { gpu } = engine;
  const results = [];
  let reference: Float32Array[] | undefined;
  for (const way of ways) {
    const width = way === "capture" ? 1 : way;
    const step = (some: Row[]) =>
      way === "capture" ? engine.replay(some[0]) : gpu.queue.submit([engine.encode(some).finish()]);
    const logits: Float32Array[] = [];
    for (let start = 0; start < rows.length; start += width) {
      await step(rows.slice(start, start + width));
      const all = await engine.takeLogits(width);
      const size = all.length / width;
      for (let row = 0; row < width; row++) logits.push(all.subarray(row * size, (row + 1) * size));
    }
    reference ??= logits;
    results.push({
      seconds: await secondsOf(gpu, repeats, () => step(rows.slice(0, width))),
      distance: Math.max(...reference.map((expected, row) => distance(logits[row], expected))),
    });
  }
  return results;
}

/** The seconds of a step of `rows`, and of each of its parts when run alone. Spoils the cache at those rows. */
export async function profile(engine: FixedEngine, rows: Row[]): Promise<Record<string, number>> {
  const { gpu } = engine;
  const { kernels = [], launches: all = [] } = engine.kernels?.plan ?? {};
  const seconds: Record<string, number> = {};
  for (const [part, launches] of [
    ["whole step", all] as const,
    ...Map.groupBy(all, ({ kernel }) => kernels[kernel].part),
  ]) {
    const repeated = Array.from({ length: PROFILE_REPEATS }, () => launches).flat();
    const submit = () => gpu.queue.submit([engine.encode(rows, repeated).finish()]);
    seconds[part] = (await secondsOf(gpu, 3, submit)) / PROFILE_REPEATS;
  }
  return seconds;
}
