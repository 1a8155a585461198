// How long launches of our kernels take on this GPU.
import type { Launch } from "../../generated/engine";
import { download } from "./buffers";
import type { KernelEngine } from "./kernel-engine";
import type { Extent } from "./passes";

/**
 * Launches are repeated until they take so long. Browsers round the GPU's clock to a tenth of a millisecond. Without
 * that clock, the wait for the GPU's answer is timed too, and it can be several milliseconds.
 */
const LEAST_SECONDS = { gpuClock: 0.008, wallClock: 0.05 };
const MOST_LAUNCHES = 20_000;

async function byWallClock({ gpu, passes }: KernelEngine, launches: Launch[], extent: Extent) {
  const commands = passes.encode(launches, extent).finish();
  await gpu.queue.onSubmittedWorkDone();
  const started = performance.now();
  gpu.queue.submit([commands]);
  await gpu.queue.onSubmittedWorkDone();
  return (performance.now() - started) / 1000;
}

async function byGpuClock({ gpu, passes }: KernelEngine, launches: Launch[], extent: Extent) {
  const querySet = gpu.createQuerySet({ type: "timestamp", count: 2 });
  const times = gpu.createBuffer({ size: 16, usage: GPUBufferUsage.QUERY_RESOLVE | GPUBufferUsage.COPY_SRC });
  const timestampWrites = { querySet, beginningOfPassWriteIndex: 0, endOfPassWriteIndex: 1 };
  const encoder = passes.encode(launches, extent, { timestampWrites });
  encoder.resolveQuerySet(querySet, 0, 2, times, 0);
  gpu.queue.submit([encoder.finish()]);
  const [start, end] = new BigUint64Array(await download(gpu, times, 16));
  querySet.destroy();
  times.destroy();
  return Number(end - start) / 1e9;
}

/** The better of two timings. The rows that the launches read must have been set. */
export async function secondsOf(engine: KernelEngine, launches: Launch[], extent: Extent): Promise<number> {
  const hasClock = engine.gpu.features.has("timestamp-query");
  const least = hasClock ? LEAST_SECONDS.gpuClock : LEAST_SECONDS.wallClock;
  const timed = (repeats: number) =>
    (hasClock ? byGpuClock : byWallClock)(engine, Array(repeats).fill(launches).flat(), extent);
  let [repeats, seconds] = [1, await timed(1)];
  while (seconds < least && repeats * launches.length < MOST_LAUNCHES) {
    repeats = Math.ceil(repeats * Math.min(16, (1.2 * least) / Math.max(seconds, 1e-9)));
    seconds = await timed(repeats);
  }
  return Math.min(seconds, await timed(repeats)) / repeats;
}
