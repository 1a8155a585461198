// Reads the weights from the downloaded files, a piece at a time.
import type { Angles, Plan, Span } from "../../generated/engine";
import { openFile } from "../opfs";
import { convert } from "./convert";
import { widen, widenBrain } from "./half";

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
  if (span.runs || span.angles) return [span];
  return Array.from({ length: Math.ceil(span.length / PIECE) }, (_, index) => ({
    ...span,
    offset: span.offset + index * PIECE,
    length: Math.min(PIECE, span.length - index * PIECE),
  }));
}

/** The bytes from `start` to `stop` of spans that are read as they are stored. */
export function sliced(spans: Span[], start: number, stop: number): Span[] {
  let first = 0;
  return spans.flatMap((span) => {
    const [skipped, end] = [Math.max(start - first, 0), Math.min(stop - first, span.length)];
    first += span.length;
    return skipped < end ? [{ ...span, offset: span.offset + skipped, length: end - skipped }] : [];
  });
}

/** Angles are rounded to float32, as they were when the model was trained. */
function tableOf({ function: name, frequencies, scale }: Angles, bytes: number): ArrayBuffer {
  const [table, rounded, turn] = [new Float32Array(bytes / 4), Float32Array.from(frequencies), Math[name]];
  for (let at = 0, position = 0; at < table.length; position++)
    for (const frequency of rounded) table[at++] = turn(Math.fround(position * frequency)) * scale;
  return table.buffer;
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

export const isAsStored = (span: Span) =>
  Boolean(span.path) && !(span.widen || span.plus || span.signed || span.runs);

async function storedBytes(span: Span): Promise<ArrayBuffer> {
  if (span.angles) return tableOf(span.angles, span.length);
  if (!span.path) return new ArrayBuffer(span.length);
  return span.runs ? transposed(span) : (await blobOf(span)).arrayBuffer();
}

async function read(span: Span): Promise<ArrayBuffer> {
  const { signed, widen: type, plus } = span;
  let bytes = await storedBytes(span);
  if (signed) return new Uint8Array(bytes).map((pair) => pair ^ 0x88).buffer;
  if (type) bytes = (type === "F16" ? widen : widenBrain)(new Uint16Array(bytes)).buffer;
  return plus ? new Float32Array(bytes).map((value) => value + plus).buffer : bytes;
}

export const sizeOf = (spans: Span[]) =>
  spans.reduce((sum, span) => sum + span.length * (span.widen ? 2 : 1), 0);

/** The spans as one Blob, which stays on disk unless it is changed as it is read. */
export async function joined(spans: Span[]): Promise<Blob> {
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
