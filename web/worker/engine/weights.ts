// The weights, from the downloaded files to ONNX Runtime or to the GPU, a piece at a time.
import type { Span } from "../../generated/ports";
import { openFile } from "../opfs";
import { widen } from "./half";

const PIECE = 16 << 20;
const READERS = 4;
const files = new Map<string, Promise<File>>();

async function blobOf({ path, offset, length }: Span): Promise<Blob> {
  const file = files.get(path) ?? openFile(path);
  files.set(path, file);
  return (await file).slice(offset, offset + length);
}

function piecesOf(span: Span): Span[] {
  return Array.from({ length: Math.ceil(span.length / PIECE) }, (_, index) => ({
    ...span,
    offset: span.offset + index * PIECE,
    length: Math.min(PIECE, span.length - index * PIECE),
  }));
}

async function read(span: Span): Promise<ArrayBuffer> {
  const bytes = await (await blobOf(span)).arrayBuffer();
  return span.widen ? widen(new Uint16Array(bytes)).buffer : bytes;
}

export const sizeOf = (spans: Span[]) =>
  spans.reduce((sum, span) => sum + span.length * (span.widen ? 2 : 1), 0);

/** The spans as one Blob, which stays on disk unless it is widened. */
export async function joined(spans: Span[]): Promise<Blob> {
  const parts = [];
  for (const span of spans) {
    if (span.widen) for (const piece of piecesOf(span)) parts.push(new Blob([await read(piece)]));
    else parts.push(await blobOf(span));
  }
  return parts.length === 1 ? parts[0] : new Blob(parts);
}

/** Fills each buffer with its spans, which must be whole multiples of four bytes. */
export async function upload(gpu: GPUDevice, weights: { buffer: GPUBuffer; spans: Span[] }[]): Promise<void> {
  const jobs = weights.flatMap(({ buffer, spans }) =>
    spans.flatMap(piecesOf).map((piece, index, all) => ({ buffer, piece, at: sizeOf(all.slice(0, index)) })),
  );
  const queue = jobs.values();
  let unsettled = 0;

  async function reader(): Promise<void> {
    for (const { buffer, piece, at } of queue) {
      const bytes = await read(piece);
      gpu.queue.writeBuffer(buffer, at, bytes);
      unsettled += bytes.byteLength;
      if (unsettled >= PIECE) {
        unsettled = 0;
        await gpu.queue.onSubmittedWorkDone();
      }
    }
  }
  await Promise.all(Array.from({ length: READERS }, reader));
}
