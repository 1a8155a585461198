// Runs our kernels on this GPU so that Python can judge them: whether they are right, and which layouts are quickest.
import { MAX_SLOTS, REFERENCE_TOKENS, type Reference, type Row } from "../../generated/engine";
import type { KernelEngine } from "./kernel-engine";
import { secondsOf } from "./timing";

/** The slot that trials have to themselves. */
const SLOT = MAX_SLOTS;

const rowAt = (position: number): Row => ({
  slot: SLOT,
  position,
  token: position,
  draw: { temperature: 0, topK: 0, topP: 1, random: 0 },
});
const counting = (count: number) => [...Array(count).keys()];

/** The length of the difference, as a share of the length of `reference`. */
function distance(values: Float32Array, reference: Float32Array): number {
  let [apart, whole] = [0, 0];
  for (let index = 0; index < reference.length; index++) {
    apart += (values[index] - reference[index]) ** 2;
    whole += reference[index] ** 2;
  }
  return Math.sqrt(apart / whole);
}

/**
 * The residual stream that the plan's reference gives too, computed in each way: by a chunk in small tiles, by one in
 * large tiles, and by a step after a chunk. Rejects if a kernel does not compile.
 */
export async function streams(engine: KernelEngine): Promise<number[][]> {
  const { gpu, passes, kernels, chunkKind, stepKind } = engine;
  const { plan, places } = kernels.reference as Reference;
  const [last, width] = [REFERENCE_TOKENS - 1, plan.vocabulary];
  const upTo = (kind: string) => kernels.passes[kind].slice(0, places[kind]?.launches);
  const chunk = async (count: number, asRows: number) => {
    await engine.compile(chunkKind, asRows);
    gpu.queue.submit([
      passes.encode(upTo(chunkKind), { ...engine.setChunk(SLOT, counting(count), 0), asRows }).finish(),
    ]);
  };
  const found: number[][] = [];
  for (const asRows of places[chunkKind] ? [1, engine.plan.maxChunk] : []) {
    await chunk(REFERENCE_TOKENS, asRows);
    found.push([...(await engine.take(places[chunkKind].buffer, REFERENCE_TOKENS, width))[last]]);
  }
  await Promise.all([chunk(last, 1), engine.compile("step", 1)]);
  gpu.queue.submit([engine.encodeStep([rowAt(last)], upTo(stepKind)).finish()]);
  const [stream] = await engine.take(places[stepKind].buffer, 1, width);
  const placeOf = (at: number) => (at % 4) + 4 * (((at >> 2) % 8) * (width / 32) + (at >> 5));
  return [...found, counting(width).map((at) => stream[places[stepKind].interleaved ? placeOf(at) : at])];
}

/** Steps through a few tokens, so many rows at a time: the seconds of a step, and how far it is from the first way's. */
export async function compareWidths(engine: KernelEngine, widths: number[]) {
  const rows = counting(Math.max(...widths)).map(rowAt);
  const results = [];
  let reference: Float32Array[] | undefined;
  for (const width of widths) {
    await engine.compile("step", width);
    const logits: Float32Array[] = [];
    for (let start = 0; start < rows.length; start += width) {
      engine.gpu.queue.submit([engine.encodeStep(rows.slice(start, start + width)).finish()]);
      logits.push(...(await engine.take("logits", width, engine.plan.vocabulary)));
    }
    reference ??= logits;
    results.push({
      seconds: await secondsOf(
        engine,
        engine.kernels.passes[engine.stepKind],
        engine.setStep(rows.slice(0, width)),
      ),
      distance: Math.max(...reference.map((expected, row) => distance(logits[row], expected))),
    });
  }
  return results;
}

/** The seconds of these launches of a pass, with so many rows. They must write to no cache. */
export async function time(
  engine: KernelEngine,
  kind: string,
  indices: number[],
  rows: number,
): Promise<number> {
  const launches = indices.map((index) => engine.kernels.passes[kind][index]);
  return secondsOf(engine, launches, engine.setChunk(SLOT, Array(rows).fill(0), 0));
}

/** The seconds of a pass that ends at `position`, and of each of its parts when run alone. Spoils the cache. */
export async function profile(engine: KernelEngine, kind: string, rows: number, position: number) {
  const { kernels, passes } = engine.kernels;
  const [first, isStep] = [position + 1 - rows, kind === "step"];
  const all = passes[isStep ? engine.stepKind : engine.chunkKind];
  await engine.passes.compile(all, rows);
  const extent = isStep
    ? engine.setStep(counting(rows).map((row) => ({ ...rowAt(first + row), token: 0 })))
    : engine.setChunk(SLOT, Array(rows).fill(0), first);
  const seconds: Record<string, number> = { "whole pass": await secondsOf(engine, all, extent) };
  for (const [part, launches] of Map.groupBy(all, ({ kernel }) => kernels[kernel].part))
    seconds[part] = await secondsOf(engine, launches, extent);
  return seconds;
}
