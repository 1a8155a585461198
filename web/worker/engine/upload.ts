// The weights, from their files into the GPU's buffers.
import type { Span } from "../../generated/ports";
import { fileHandle } from "../opfs";
import { isAsStored, PIECE, piecesOf, read, sizeOf } from "./weights";

const READERS = 4;

/** Chromium can open a file for reading beside other tabs. Other browsers would lock those out. */
async function openShared(path: string): Promise<FileSystemSyncAccessHandle | undefined> {
  if (!("mode" in FileSystemSyncAccessHandle.prototype)) return undefined;
  const handle: { createSyncAccessHandle(options: object): Promise<FileSystemSyncAccessHandle> } =
    await fileHandle(path);
  return handle.createSyncAccessHandle({ mode: "read-only" });
}

const inWords = (bytes: number) => Math.ceil(bytes / 4) * 4;

function padded(bytes: ArrayBuffer): ArrayBuffer {
  if (bytes.byteLength % 4 === 0) return bytes;
  const whole = new Uint8Array(inWords(bytes.byteLength));
  whole.set(new Uint8Array(bytes));
  return whole.buffer;
}

/** Fills each buffer with its spans. All but the last must be whole multiples of four bytes. */
export async function upload(gpu: GPUDevice, weights: { buffer: GPUBuffer; spans: Span[] }[]): Promise<void> {
  const jobs = weights.flatMap(({ buffer, spans }) =>
    spans.flatMap(piecesOf).map((piece, index, all) => ({ buffer, piece, at: sizeOf(all.slice(0, index)) })),
  );
  const queue = jobs.values();
  const files = new Map<string, FileSystemSyncAccessHandle | undefined>();
  let unsettled = 0;

  async function reader(): Promise<void> {
    let staging: GPUBuffer | undefined;
    for (const { buffer, piece, at } of queue) {
      const file = isAsStored(piece) && files.get(piece.path);
      if (file) {
        // Straight into memory that the GPU's process shares, which is three times as fast as through a Blob.
        staging ??= gpu.createBuffer({
          size: PIECE,
          usage: GPUBufferUsage.MAP_WRITE | GPUBufferUsage.COPY_SRC,
        });
        const size = inWords(piece.length);
        await staging.mapAsync(GPUMapMode.WRITE, 0, size);
        const count = file.read(new Uint8Array(staging.getMappedRange(0, size), 0, piece.length), {
          at: piece.offset,
        });
        if (count < piece.length) throw new Error(`${piece.path} is cut short.`);
        staging.unmap();
        const encoder = gpu.createCommandEncoder();
        encoder.copyBufferToBuffer(staging, 0, buffer, at, size);
        gpu.queue.submit([encoder.finish()]);
      } else {
        const bytes = await read(piece);
        gpu.queue.writeBuffer(buffer, at, padded(bytes));
        unsettled += bytes.byteLength;
        if (unsettled >= PIECE) {
          unsettled = 0;
          await gpu.queue.onSubmittedWorkDone();
        }
      }
    }
    staging?.destroy();
  }

  try {
    for (const path of new Set(jobs.map(({ piece }) => piece.path))) files.set(path, await openShared(path));
    await Promise.all(Array.from({ length: READERS }, reader));
  } finally {
    for (const file of files.values()) file?.close();
  }
}
