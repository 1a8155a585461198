// Unpacks GGUF's quantised types for ONNX Runtime, as native/blocks.py does in CPython.
import { BLOCK_TYPES } from "../../generated/engine";
import { valueOfHalf } from "./half";

/** A weight is scale * value - minimum, with unsigned values. There is a scale and a minimum for each block. */
export interface Unpacked {
  values: Uint8Array;
  scales: Float32Array;
  minimums: Float32Array;
}

type RecordReader = (bytes: Uint8Array, at: number, into: Unpacked, first: number) => void;

const half = (bytes: Uint8Array, at: number) => valueOfHalf(bytes[at] | (bytes[at + 1] << 8));

function readQ8(bytes: Uint8Array, at: number, { values, scales, minimums }: Unpacked, first: number): void {
  for (let index = 0; index < 32; index++) values[first + index] = bytes[at + 2 + index] ^ 128;
  scales[first / 32] = half(bytes, at);
  minimums[first / 32] = 128 * scales[first / 32];
}

/** Q4_0, Q4_1, Q5_0 and Q5_1. */
function shortRecords(type: string): RecordReader {
  const { size, bits, hasMinimum } = BLOCK_TYPES[type];
  return (bytes, at, { values, scales, minimums }, first) => {
    const low = at + size - 16;
    for (let index = 0; index < 16; index++) {
      values[first + index] = bytes[low + index] & 15;
      values[first + index + 16] = bytes[low + index] >> 4;
    }
    if (bits === 5)
      for (let index = 0; index < 32; index++)
        values[first + index] |= ((bytes[low - 4 + (index >> 3)] >> (index & 7)) & 1) << 4;
    scales[first / 32] = half(bytes, at);
    minimums[first / 32] = hasMinimum ? -half(bytes, at + 2) : scales[first / 32] * 2 ** (bits - 1);
  };
}

/** Q4_K and Q5_K. */
function longRecords(type: string): RecordReader {
  const { size, bits } = BLOCK_TYPES[type];
  return (bytes, at, { values, scales, minimums }, first) => {
    for (let chunk = 0; chunk < 8; chunk++) {
      const [low, shift, start] = [at + size - 128 + 32 * (chunk >> 1), 4 * (chunk & 1), first + 32 * chunk];
      for (let index = 0; index < 32; index++) values[start + index] = (bytes[low + index] >> shift) & 15;
      if (bits === 5)
        for (let index = 0; index < 32; index++)
          values[start + index] |= ((bytes[at + 16 + index] >> chunk) & 1) << 4;
      const place = at + 4 + (chunk & 3);
      const scale = chunk < 4 ? bytes[place] & 63 : (bytes[place + 8] & 15) | ((bytes[place] >> 6) << 4);
      const minimum =
        chunk < 4 ? bytes[place + 4] & 63 : (bytes[place + 8] >> 4) | ((bytes[place + 4] >> 6) << 4);
      scales[start / 32] = half(bytes, at) * scale;
      minimums[start / 32] = half(bytes, at + 2) * minimum;
    }
  };
}

function readQ6(bytes: Uint8Array, at: number, { values, scales, minimums }: Unpacked, first: number): void {
  for (let chunk = 0; chunk < 8; chunk++) {
    const [low, high] = [at + 64 * (chunk >> 2) + 32 * (chunk & 1), at + 128 + 32 * (chunk >> 2)];
    const [lowShift, highShift, start] = [2 * (chunk & 2), 2 * (chunk & 3), first + 32 * chunk];
    for (let index = 0; index < 32; index++)
      values[start + index] =
        ((bytes[low + index] >> lowShift) & 15) | (((bytes[high + index] >> highShift) & 3) << 4);
  }
  for (let block = 0; block < 16; block++) {
    scales[first / 16 + block] = half(bytes, at + 208) * ((bytes[at + 192 + block] << 24) >> 24);
    minimums[first / 16 + block] = 32 * scales[first / 16 + block];
  }
}

/** Gives a function that unpacks one row of a matrix. Each call overwrites what the last one gave. */
export function rowUnpacker(type: string, inputs: number, stored: ArrayBuffer): (row: number) => Unpacked {
  const { weights, size, blockSize } = BLOCK_TYPES[type];
  const read = { Q8_0: readQ8, Q6_K: readQ6 }[type] ?? (weights > 32 ? longRecords : shortRecords)(type);
  const [bytes, records, blocks] = [new Uint8Array(stored), inputs / weights, inputs / blockSize];
  const into = {
    values: new Uint8Array(inputs),
    scales: new Float32Array(blocks),
    minimums: new Float32Array(blocks),
  };
  return (row) => {
    for (let record = 0; record < records; record++)
      read(bytes, (row * records + record) * size, into, record * weights);
    return into;
  };
}
