import { expect, test, vi } from "vitest";
import { allocateRegions } from "../../web/worker/engine/regions";

vi.stubGlobal("GPUBufferUsage", { STORAGE: 1, COPY_SRC: 2, COPY_DST: 4 });
const gpu = { createBuffer: ({ size }) => ({ size }) };
const MB = 1 << 20;

test("weights share few buffers, with no overlap and little waste, and a large one lies alone", () => {
  const layer = [0, 6, 6144, 2.5 * 1001, 7 * MB + 2, 30 * MB];
  const sizes = [200 * MB, ...Array(20).fill(layer).flat()].map((size, index) => [`w${index}`, size]);
  const regions = allocateRegions(gpu, sizes);

  const ends = new Map();
  for (const [name, bytes] of sizes) {
    const { buffer, offset, size } = regions.get(name);
    expect([offset % 256, size % 16]).toEqual([0, 0]);
    expect(size).toBeGreaterThanOrEqual(Math.max(bytes, 1));
    expect(offset).toBeGreaterThanOrEqual(ends.get(buffer) ?? 0);
    ends.set(buffer, offset + size);
  }
  const [large, ...shared] = [...ends.keys()].map(({ size }) => size);
  expect([large, ...shared]).toEqual([...ends.values()]);
  expect(large).toBe(200 * MB);
  expect(shared.length).toBeLessThan(16);
  expect(Math.max(...shared)).toBeLessThanOrEqual(64 * MB);
});
