// The graph's external data, as Blobs over the downloaded files. They stay on disk unless they are widened.
import type { Plan, Span } from "../../generated/ports";
import { openFile } from "../opfs";
import { widen } from "./half";

const PIECE = 8 << 20;

export async function weightsOf(plan: Plan): Promise<{ path: string; data: Blob }[]> {
  const files = new Map<string, File>();

  async function blobOf({ path, offset, length, widen: widened }: Span): Promise<Blob> {
    const file = files.get(path) ?? (await openFile(path));
    files.set(path, file);
    const blob = file.slice(offset, offset + length);
    if (!widened) return blob;
    const pieces = [];
    for (let start = 0; start < length; start += PIECE) {
      pieces.push(new Blob([widen(new Uint16Array(await blob.slice(start, start + PIECE).arrayBuffer()))]));
    }
    return new Blob(pieces);
  }

  const weights = [];
  for (const [path, spans] of Object.entries(plan.data)) {
    const parts = [];
    for (const span of spans) parts.push(await blobOf(span));
    weights.push({ path, data: parts.length === 1 ? parts[0] : new Blob(parts) });
  }
  return weights;
}
