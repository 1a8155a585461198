// A step's rows, as the `Rows` of common.wgsl.
import { MAX_ROWS, type Row } from "../../generated/ports";

const WORDS = 8;
export const ROWS_BYTES = 4 * WORDS * (MAX_ROWS + 1);

export function packRows(rows: Row[]): ArrayBuffer {
  const whole = new Int32Array(ROWS_BYTES / 4);
  const real = new Float32Array(whole.buffer);
  let earlier = 0;
  rows.forEach(({ slot, position, token, draw }, index) => {
    earlier = rows[index - 1]?.slot === slot ? earlier + 1 : 0;
    whole.set([slot, position, token, earlier, 0, 0, 0, draw.topK], WORDS * index);
    real.set([draw.temperature, draw.topP, draw.random], WORDS * index + 4);
  });
  return whole.buffer;
}
