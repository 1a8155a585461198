// A pass's rows, as the `Rows` of common.wgsl.
import { MAX_ROWS, type Row } from "../../generated/engine";

const WORDS = 12;
const LATER = 8;
export const ROWS_BYTES = 4 * WORDS * (MAX_ROWS + 1);

export function packRows(rows: Row[]): ArrayBuffer {
  const whole = new Int32Array(ROWS_BYTES / 4);
  const real = new Float32Array(whole.buffer);
  rows.forEach(({ slot, position, token, draw }, index) => {
    const isOwn = (row: Row) => row.slot === slot;
    const [earlier, later] = [index - rows.findIndex(isOwn), rows.findLastIndex(isOwn) - index];
    whole.set([slot, position, token, earlier, 0, 0, 0, draw.topK, later], WORDS * index);
    real.set([draw.temperature, draw.topP, draw.random], WORDS * index + 4);
  });
  return whole.buffer;
}

/** A chunk is given by its first row. */
export function packChunk(slot: number, position: number, count: number): ArrayBuffer {
  const whole = new Int32Array(WORDS);
  whole.set([slot, position]);
  whole[LATER] = count - 1;
  return whole.buffer;
}
