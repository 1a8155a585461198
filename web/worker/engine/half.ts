// Float16Array is too new to rely on: the devices that need widening tend to have older browsers.
let table: Float32Array | undefined;

function valueOfHalf(bits: number): number {
  const sign = bits & 0x8000 ? -1 : 1;
  const exponent = (bits >> 10) & 31;
  const fraction = (bits & 1023) / 1024;
  if (exponent === 31) return fraction ? Number.NaN : sign * Number.POSITIVE_INFINITY;
  return exponent ? sign * (1 + fraction) * 2 ** (exponent - 15) : sign * fraction * 2 ** -14;
}

/** The bits of float16 values, as float32 values. */
export function widen(halves: Uint16Array): Float32Array<ArrayBuffer> {
  table ??= Float32Array.from({ length: 65536 }, (_, bits) => valueOfHalf(bits));
  const values = new Float32Array(halves.length);
  for (let index = 0; index < halves.length; index++) values[index] = table[halves[index]];
  return values;
}

export const BYTES = { float16: 2, float32: 4 };

export const floatsOf = (bytes: ArrayBuffer, type: keyof typeof BYTES): Float32Array =>
  type === "float16" ? widen(new Uint16Array(bytes)) : new Float32Array(bytes);
