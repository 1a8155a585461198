// Float16Array is too new to rely on: the devices that need widening tend to have older browsers.
let table: Float32Array | undefined;

function computed(bits: number): number {
  const sign = bits & 0x8000 ? -1 : 1;
  const exponent = (bits >> 10) & 31;
  const fraction = (bits & 1023) / 1024;
  if (exponent === 31) return fraction ? Number.NaN : sign * Number.POSITIVE_INFINITY;
  return exponent ? sign * (1 + fraction) * 2 ** (exponent - 15) : sign * fraction * 2 ** -14;
}

export function valueOfHalf(bits: number): number {
  table ??= Float32Array.from({ length: 65536 }, (_, each) => computed(each));
  return table[bits];
}

const single = new Float32Array(1);
const singleBits = new Uint32Array(single.buffer);

/** The bits of the nearest float16 that is finite. */
export function halfOf(value: number): number {
  const [sign, size] = [value < 0 ? 0x8000 : 0, Math.min(Math.abs(value), 65504)];
  if (!(size >= 2 ** -14)) return sign | Math.round(size * 2 ** 24);
  single[0] = size;
  const bits = singleBits[0] - (112 << 23);
  return sign | ((bits + 0xfff + ((bits >> 13) & 1)) >> 13);
}

/** The bits of float16 values, as float32 values. */
export function widen(halves: Uint16Array): Float32Array<ArrayBuffer> {
  const values = new Float32Array(halves.length);
  for (let index = 0; index < halves.length; index++) values[index] = valueOfHalf(halves[index]);
  return values;
}

/** The bits of bfloat16 values, as float32 values. */
export function widenBrain(halves: Uint16Array): Float32Array<ArrayBuffer> {
  const words = new Uint32Array(halves.length);
  for (let index = 0; index < halves.length; index++) words[index] = halves[index] << 16;
  return new Float32Array(words.buffer);
}

export const BYTES = { float16: 2, float32: 4 };

export const floatsOf = (bytes: ArrayBuffer, type: keyof typeof BYTES): Float32Array =>
  type === "float16" ? widen(new Uint16Array(bytes)) : new Float32Array(bytes);
