// Turns a stored matrix into a form that ONNX Runtime multiplies faster on the CPU. graph/cpu.py chooses the form.
import type { Conversion } from "../../generated/ports";

/** So many outputs are transposed together, so that writes fill whole cache lines. */
const BAND = 64;

/** Writes the weights of one output into `row`. */
type RowReader = (output: number, row: Float32Array) => void;

function rowReader(
  { inputs, bits, blockSize }: Conversion,
  [values, scales, zeroPoints]: ArrayBuffer[],
): RowReader {
  if (!bits) return (output, row) => row.set(new Float32Array(values, 4 * output * inputs, inputs));
  const [bytes, factors, zeros] = [
    new Uint8Array(values),
    new Float32Array(scales),
    new Uint8Array(zeroPoints),
  ];
  const blocks = Math.ceil(inputs / blockSize);
  const mask = (1 << bits) - 1;
  return (output, row) => {
    const start = (output * blocks * blockSize * bits) / 8;
    const zeroStart = output * Math.ceil((blocks * bits) / 8);
    for (let block = 0; block < blocks; block++) {
      const scale = factors[output * blocks + block];
      const at = block * bits;
      const zero = zeros.length ? (zeros[zeroStart + (at >> 3)] >> (at & 7)) & mask : 1 << (bits - 1);
      const end = Math.min(inputs, (block + 1) * blockSize);
      for (let input = block * blockSize, bit = input * bits; input < end; input++, bit += bits)
        row[input] = (((bytes[start + (bit >> 3)] >> (bit & 7)) & mask) - zero) * scale;
    }
  };
}

/** Multiplies each run of `size` values by the Hadamard matrix, in place. */
function mix(row: Float32Array, size: number): void {
  for (let half = 1; half < size; half *= 2) {
    for (let start = 0; start < row.length; start += 2 * half) {
      for (let at = start; at < start + half; at++) {
        const other = row[at + half];
        row[at + half] = row[at] - other;
        row[at] += other;
      }
    }
  }
}

/** Writes `row` in 8 bits, and gives their scale. */
function round(row: Float32Array, bytes: Int8Array): number {
  let largest = 0;
  for (let at = 0; at < row.length; at++) if (Math.abs(row[at]) > largest) largest = Math.abs(row[at]);
  const scale = Math.fround(largest / 127) || 1;
  const inverse = 1 / scale;
  for (let at = 0; at < row.length; at++) bytes[at] = ((row[at] * inverse + 128.5) | 0) - 128;
  return scale;
}

/** The external files that a conversion makes, from its values, scales and zero points (empty if it has none). */
export function convert(conversion: Conversion, sources: ArrayBuffer[]): Record<string, ArrayBuffer> {
  const { name, into, inputs, outputs } = conversion;
  const readRow = rowReader(conversion, sources);
  if (into === "float32") {
    const floats = new Float32Array(outputs * inputs);
    for (let output = 0; output < outputs; output++) readRow(output, floats.subarray(output * inputs));
    return { [name]: floats.buffer };
  }
  const [scales, bytes] = [new Float32Array(outputs), new Int8Array(inputs * outputs)];
  const [row, band] = [new Float32Array(inputs), new Int8Array(BAND * inputs)];
  for (let first = 0; first < outputs; first += BAND) {
    const count = Math.min(BAND, outputs - first);
    for (let at = 0; at < count; at++) {
      readRow(first + at, row);
      mix(row, conversion.mixed);
      scales[first + at] = round(row, band.subarray(at * inputs));
    }
    for (let input = 0; input < inputs; input++) {
      for (let at = 0; at < count; at++) bytes[input * outputs + first + at] = band[at * inputs + input];
    }
  }
  return { [name]: bytes.buffer, [`${name}.scales`]: scales.buffer };
}
