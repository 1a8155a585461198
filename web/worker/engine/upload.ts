// The weights, from their files into the GPU's buffers.
import { BLOCK_TYPES, type Conversion, type Plan, type Span } from "../../generated/engine";
import { fileHandle } from "../opfs";
import { storage, uniform } from "./buffers";
import { bindByName, type Compiled, compileKernel } from "./compile";
import { allocateRegions, type Region } from "./regions";
import { isAsStored, joined, PIECE, piecesOf, sizeOf, sliced } from "./weights";

const READERS = 4;

/** Bytes for one region, from `at` on; or for the regions of a GGUF matrix, which are repacked on the way. */
interface Job {
  spans: Span[];
  name: string;
  at: number;
  conversion?: Conversion;
}

/** Chromium can open a file for reading beside other tabs. Other browsers would lock those out. */
async function openShared(path: string): Promise<FileSystemSyncAccessHandle | undefined> {
  if (!path || !("mode" in FileSystemSyncAccessHandle.prototype)) return undefined;
  const handle: { createSyncAccessHandle(options: object): Promise<FileSystemSyncAccessHandle> } =
    await fileHandle(path);
  return handle.createSyncAccessHandle({ mode: "read-only" });
}

const inWords = (bytes: number) => Math.ceil(bytes / 4) * 4;

/** The data that goes to the GPU as it is. */
const unconverted = ({ data, conversions }: Plan) =>
  Object.entries(data).filter(([name]) => !conversions.some(({ values }) => values === name));

/** A region for each weight. quantised.wgsl describes the three of a GGUF matrix. */
export function allocateWeights(gpu: GPUDevice, plan: Plan): Map<string, Region> {
  const sizes = unconverted(plan).map(([name, spans]): [string, number] => [name, sizeOf(spans)]);
  for (const { name, form, inputs, outputs } of plan.conversions) {
    const { weights, bits, hasMinimum } = BLOCK_TYPES[form.type];
    const chunks = (inputs / 32) * outputs;
    sizes.push(
      [name, chunks * (bits === 8 ? 32 : 16)],
      [`${name}.scales`, chunks * (weights > 32 ? 2.5 : hasMinimum ? 4 : 2)],
      [`${name}.extra`, chunks * 4 * (bits % 4)],
    );
  }
  return allocateRegions(gpu, sizes);
}

function jobsOf(name: string, spans: Span[], conversion?: Conversion): Job[] {
  const size = sizeOf(spans);
  if (size <= PIECE) return [{ name, spans, at: 0, conversion }];
  if (!spans.every(isAsStored))
    return spans
      .flatMap(piecesOf)
      .map((piece, index, all) => ({ name, spans: [piece], at: sizeOf(all.slice(0, index)) }));
  // Two records fill whole words, and share no word of scales with others.
  const step = PIECE - (conversion ? PIECE % (2 * BLOCK_TYPES[conversion.form.type].size) : 0);
  return Array.from({ length: Math.ceil(size / step) }, (_, index) => ({
    name,
    spans: sliced(spans, index * step, (index + 1) * step),
    at: index * step,
    conversion,
  }));
}

function compileRepack(gpu: GPUDevice, type: string): Promise<Compiled> {
  const { weights, size, bits, hasMinimum } = BLOCK_TYPES[type];
  const sizes = { BITS: bits, RECORD_BYTES: size, RECORD_CHUNKS: weights / 32, MINIMUM: Number(hasMinimum) };
  const constants = Object.fromEntries(Object.entries(sizes).map(([name, value]) => [name, `${value}u`]));
  return compileKernel(gpu, ["repack"], "repack", constants);
}

export async function upload(gpu: GPUDevice, plan: Plan, regions: Map<string, Region>): Promise<void> {
  const jobs = [
    ...unconverted(plan).flatMap(([name, spans]) => jobsOf(name, spans)),
    ...plan.conversions.flatMap((each) => jobsOf(each.name, plan.data[each.values], each)),
  ];
  const types = new Set(plan.conversions.map(({ form }) => form.type));
  const repackers = new Map(
    await Promise.all([...types].map(async (type) => [type, await compileRepack(gpu, type)] as const)),
  );
  const region = (name: string) => regions.get(name) as Region;
  const largest = inWords(Math.max(...jobs.map(({ spans }) => Math.min(sizeOf(spans), PIECE))));
  // The queue runs in order, so all readers can share these.
  const [stored, piece] = [storage(gpu, types.size && largest), uniform(gpu, 16)];
  const files = new Map<string, FileSystemSyncAccessHandle | undefined>();
  const queue = jobs.values();
  let unsettled = 0;

  function repack(encoder: GPUCommandEncoder, { name, spans, at }: Job, type: string): void {
    const { weights, size } = BLOCK_TYPES[type];
    const [first, count] = [at, sizeOf(spans)].map((bytes) => ((bytes / size) * weights) / 32);
    gpu.queue.writeBuffer(piece, 0, Uint32Array.of(first, count));
    const compiled = repackers.get(type) as Compiled;
    const planes = { values: region(name), scales: region(`${name}.scales`), extra: region(`${name}.extra`) };
    const bound = { piece: { buffer: piece }, stored: { buffer: stored }, ...planes };
    const pass = encoder.beginComputePass();
    pass.setPipeline(compiled.pipeline);
    pass.setBindGroup(0, bindByName(gpu, compiled, Object.entries(bound)));
    pass.dispatchWorkgroups(Math.ceil(count / 64));
    pass.end();
  }

  /** Straight into memory that the GPU's process shares, which is three times as fast as through a Blob. */
  async function fill(staging: GPUBuffer, spans: Span[], size: number): Promise<void> {
    await staging.mapAsync(GPUMapMode.WRITE, 0, size);
    const memory = new Uint8Array(staging.getMappedRange(0, size));
    let filled = 0;
    for (const { path, offset, length } of spans) {
      const count = files.get(path)?.read(memory.subarray(filled, filled + length), { at: offset });
      if (count !== length) throw new Error(`${path} is cut short.`);
      filled += length;
    }
    staging.unmap();
  }

  async function reader(): Promise<void> {
    let staging: GPUBuffer | undefined;
    for (const job of queue) {
      const { spans, conversion } = job;
      const size = inWords(sizeOf(spans));
      const { buffer, offset } = region(job.name);
      const [target, at] = conversion ? [stored, 0] : [buffer, offset + job.at];
      const encoder = gpu.createCommandEncoder();
      if (spans.every((span) => isAsStored(span) && files.get(span.path))) {
        staging ??= gpu.createBuffer({
          size: largest,
          usage: GPUBufferUsage.MAP_WRITE | GPUBufferUsage.COPY_SRC,
        });
        await fill(staging, spans, size);
        encoder.copyBufferToBuffer(staging, 0, target, at, size);
      } else {
        const padding = new Uint8Array(size - sizeOf(spans));
        gpu.queue.writeBuffer(target, at, await new Blob([await joined(spans), padding]).arrayBuffer());
        unsettled += size;
      }
      if (conversion) repack(encoder, job, conversion.form.type);
      gpu.queue.submit([encoder.finish()]);
      if (unsettled >= PIECE) {
        unsettled = 0;
        await gpu.queue.onSubmittedWorkDone();
      }
    }
    staging?.destroy();
  }

  try {
    for (const path of new Set(jobs.flatMap(({ spans }) => spans.map(({ path }) => path))))
      files.set(path, await openShared(path));
    await Promise.all(Array.from({ length: READERS }, reader));
  } finally {
    stored.destroy();
    for (const file of files.values()) file?.close();
  }
}
