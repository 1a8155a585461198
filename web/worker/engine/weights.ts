// Reads the weights from the downloaded files, a piece at a time.
import type { Plan, Span } from "../../generated/ports";
import { openFile } from "../opfs";
import { convert } from "./convert";
import { widen } from "./half";

interface ExternalFile {
  path: string;
  data: Blob | ArrayBuffer;
}

export const PIECE = 16 << 20;
const files = new Map<string, Promise<File>>();

async function blobOf({ path, offset, length }: Span): Promise<Blob> {
  const file = files.get(path) ?? openFile(path);
  files.set(path, file);
  return (await file).slice(offset, offset + length);
}

export function piecesOf(span: Span): Span[] {
  if (span.runs) return [span];
  return Array.from({ length: Math.ceil(span.length / PIECE) }, (_, index) => ({
    ...span,
    offset: span.offset + index * PIECE,
    length: Math.min(PIECE, span.length - index * PIECE),
  }));
}

/** Reads a few whole runs at a time, and writes them as columns. */
async function transposed(span: Span): Promise<ArrayBuffer> {
  const { runs, stride, element } = span;
  const Elements = element === 2 ? Uint16Array : Uint32Array;
  const result = new Elements(span.length / element);
  const [width, step, batch] = [result.length / runs, stride / element, Math.ceil(PIECE / stride)];
  for (let first = 0; first < runs; first += batch) {
    const count = Math.min(batch, runs - first);
    const length = (count - 1) * stride + width * element;
    const blob = await blobOf({ ...span, offset: span.offset + first * stride, length });
    const rows = new Elements(await blob.arrayBuffer());
    for (let column = 0; column < width; column++)
      for (let row = 0; row < count; row++) result[column * runs + first + row] = rows[row * step + column];
  }
  return result.buffer;
}

export const isAsStored = (span: Span) => !(span.widen || span.signed || span.runs);

export async function read(span: Span): Promise<ArrayBuffer> {
  const bytes = await (span.runs ? transposed(span) : (await blobOf(span)).arrayBuffer());
  if (span.signed) return new Uint8Array(bytes).map((pair) => pair ^ 0x88).buffer;
  return span.widen ? widen(new Uint16Array(bytes)).buffer : bytes;
}

export const sizeOf = (spans: Span[]) =>
  spans.reduce((sum, span) => sum + span.length * (span.widen ? 2 : 1), 0);

/** The spans as one Blob, which stays on disk unless it is changed as it is read. */
async function joined(spans: Span[]): Promise<Blob> {
  const parts = [];
  for (const span of spans) {
    if (isAsStored(span)) parts.push(await blobOf(span));
    else for (const piece of piecesOf(span)) parts.push(new Blob([await read(piece)]));
  }
  return parts.length === 1 ? parts[0] : new Blob(parts);
}

/** The graph's external files. Blobs let the browser keep them out of this worker's memory. */
export async function externalFiles({ data, conversions }: Plan): Promise<ExternalFile[]> {
  const made: ExternalFile[] = [];
  const left = new Map(Object.entries(data));
  for (const conversion of conversions) {
    const sources = [];
    for (const key of [conversion.values, conversion.scales, conversion.zeroPoints]) {
      sources.push(await (await joined(data[key] ?? [])).arrayBuffer());
      left.delete(key);
    }
    for (const [path, bytes] of Object.entries(convert(conversion, sources)))
      made.push({ path, data: bytes });
  }
  for (const [path, spans] of left) made.push({ path, data: await joined(spans) });
  return made;
}
