// Where the weights lie on the GPU: many to a buffer.
//
// For each pass, the browser keeps account of every buffer that the pass uses. Fewer buffers make that quicker, and
// beside a quick GPU the CPU may be what a step waits for.
import { storage } from "./buffers";

export interface Region {
  buffer: GPUBuffer;
  offset: number;
  size: number;
}

/** Well within what every device allows. A larger weight has a buffer of its own. */
const SHARED_BYTES = 64 << 20;
/** A binding can start at a multiple of so many bytes on every device. */
const ALIGNMENT = 256;

const roundedUp = (bytes: number, unit: number) => Math.max(1, Math.ceil(bytes / unit)) * unit;

/** Gives each name a region of at least its bytes, and makes no buffer larger than its regions need. */
export function allocateRegions(gpu: GPUDevice, sizes: [string, number][]): Map<string, Region> {
  const shares: { bytes: number; members: [name: string, offset: number, size: number][] }[] = [];
  for (const [name, size] of sizes) {
    const bytes = roundedUp(size, ALIGNMENT);
    let share = shares.find((each) => each.bytes + bytes <= SHARED_BYTES);
    if (!share) {
      share = { bytes: 0, members: [] };
      shares.push(share);
    }
    share.members.push([name, share.bytes, roundedUp(size, 16)]);
    share.bytes += bytes;
  }
  const regions = new Map<string, Region>();
  for (const { members } of shares) {
    const buffer = storage(gpu, Math.max(...members.map(([, offset, size]) => offset + size)));
    for (const [name, offset, size] of members) regions.set(name, { buffer, offset, size });
  }
  return regions;
}
