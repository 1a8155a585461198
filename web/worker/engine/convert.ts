// Turns a stored matrix into a form that ONNX Runtime takes, or multiplies faster. `Conversion` in engine/plan.py
// describes the forms.
import { BLOCK_TYPES, type Conversion } from "../../generated/engine";
import { rowUnpacker } from "./blocks";

/** So many outputs are transposed together, so that writes fill whole cache lines. */
const BAND = 64;

/** Writes the weights of one output into `row`. */
type RowReader = (output: number, row: Float32Array) => void;

function rowReader(
  { inputs, form: { type, bits, blockSize } }: Conversion,
  [values, scales, zeroPoints]: ArrayBuffer[],
): RowReader {
  if (!bits) return (output, row) => row.set(new Float32Array(values, 4 * output * inputs, inputs));
  if (type in BLOCK_TYPES) {
    const unpack = rowUnpacker(type, inputs, values);
    return (output, row) => {
      const found = unpack(output);
      for (let input = 0, block = 0; input < inputs; block++)
        for (const end = input + blockSize; input < end; input++)
          row[input] = found.values[input] * found.scales[block] - found.minimums[block];
    };
  }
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

function asNbits(
  { name, form, inputs, outputs }: Conversion,
  stored: ArrayBuffer,
): Record<string, ArrayBuffer> {
  const { bits, blockSize, hasMinimum } = BLOCK_TYPES[form.type];
  const [unpack, blocks, middle] = [
    rowUnpacker(form.type, inputs, stored),
    inputs / blockSize,
    1 << (bits - 1),
  ];
  const bytes = new Uint8Array((outputs * inputs) / (bits === 4 ? 2 : 1));
  const [scales, offsets] = [
    new Float32Array(outputs * blocks),
    new Float32Array(hasMinimum ? outputs * blocks : 0),
  ];
  for (let output = 0, at = 0; output < outputs; output++) {
    const { values, scales: own, minimums } = unpack(output);
    if (bits === 4)
      for (let input = 0; input < inputs; input += 2) bytes[at++] = values[input] | (values[input + 1] << 4);
    else for (let input = 0; input < inputs; input++) bytes[at++] = values[input] + 128 - middle;
    scales.set(own, output * blocks);
    for (let block = 0; hasMinimum && block < blocks; block++)
      offsets[output * blocks + block] = middle * own[block] - minimums[block];
  }
  return {
    [name]: bytes.buffer,
    [`${name}.scales`]: scales.buffer,
    ...(hasMinimum && { [`${name}.offsets`]: offsets.buffer }),
  };
}

/** The external files that a conversion makes, from its values, scales and zero points (empty if it has none). */
export function convert(conversion: Conversion, sources: ArrayBuffer[]): Record<string, ArrayBuffer> {
  const { name, into, inputs, outputs } = conversion;
  if (into === "nbits") return asNbits(conversion, sources[0]);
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
