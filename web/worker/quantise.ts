// Follows a recipe (library/recipe.py) over a safetensors file as it streams by. native/quantise.py does the same.
import { halfOf, valueOfHalf, widen, widenBrain } from "./engine/half";

export interface Step {
  offset: number;
  length: number;
  type: string;
  into: string;
}

const BLOCK = 32;
/** Rounds of least squares. More gain next to nothing. */
const ROUNDS = 3;
/** Adding this and taking it away again rounds to the nearest whole number, much faster than Math.round. */
const ROUNDER = 2 ** 52 + 2 ** 51;

const inverse = (scale: number) => (scale > 1e-30 ? 1 / scale : 0);

function nearest(value: number, low: number, high: number): number {
  const whole = value + ROUNDER - ROUNDER;
  return Math.max(low, Math.min(whole, high));
}

function toQ8_0(weights: Float32Array): Uint8Array {
  const out = new Int8Array((weights.length / BLOCK) * 34);
  const halves = new Uint16Array(out.buffer);
  for (let first = 0, at = 0; first < weights.length; first += BLOCK, at += 34) {
    let largest = 0;
    for (let index = 0; index < BLOCK; index++) {
      const size = Math.abs(weights[first + index]);
      if (size > largest) largest = size;
    }
    halves[at >> 1] = halfOf(largest / 127);
    const factor = inverse(valueOfHalf(halves[at >> 1]));
    for (let index = 0; index < BLOCK; index++)
      out[at + 2 + index] = nearest(weights[first + index] * factor, -127, 127);
  }
  return new Uint8Array(out.buffer);
}

/** From a grid over the block's range, it rounds to the grid and fits the grid to that rounding, in turns. */
function toQ4_1(weights: Float32Array): Uint8Array {
  const out = new Uint8Array((weights.length / BLOCK) * 20);
  const halves = new Uint16Array(out.buffer);
  for (let first = 0, at = 0; first < weights.length; first += BLOCK, at += 20) {
    let least = weights[first];
    let most = least;
    let mean = 0;
    for (let index = 0; index < BLOCK; index++) {
      const weight = weights[first + index];
      if (weight < least) least = weight;
      if (weight > most) most = weight;
      mean += weight / BLOCK;
    }
    let scale = (most - least) / 15;
    for (let round = 0; round < ROUNDS; round++) {
      const factor = inverse(scale);
      let sum = 0;
      let squares = 0;
      let products = 0;
      for (let index = 0; index < BLOCK; index++) {
        const weight = weights[first + index];
        const step = nearest((weight - least) * factor, 0, 15);
        sum += step;
        squares += step * step;
        products += step * weight;
      }
      const spread = squares - (sum * sum) / BLOCK;
      if (spread > 0) scale = (products - sum * mean) / spread;
      least = mean - (scale * sum) / BLOCK;
    }
    halves[at >> 1] = halfOf(scale);
    halves[(at >> 1) + 1] = halfOf(least);
    const factor = inverse(valueOfHalf(halves[at >> 1]));
    least = valueOfHalf(halves[(at >> 1) + 1]);
    for (let index = 0; index < BLOCK / 2; index++) {
      const low = nearest((weights[first + index] - least) * factor, 0, 15);
      const high = nearest((weights[first + index + BLOCK / 2] - least) * factor, 0, 15);
      out[at + 4 + index] = low | (high << 4);
    }
  }
  return out;
}

/** The bytes that must come together to be converted. */
function unitOf({ type, into }: Step): number {
  return type === into ? 1 : (type === "F32" ? 4 : 2) * (into.startsWith("Q") ? BLOCK : 1);
}

function converted(bytes: Uint8Array<ArrayBuffer>, { type, into }: Step): Uint8Array {
  if (type === into) return bytes;
  // A copy, as the bytes may start at any address.
  const { buffer } = bytes.slice();
  const weights =
    type === "F32"
      ? new Float32Array(buffer)
      : (type === "F16" ? widen : widenBrain)(new Uint16Array(buffer));
  if (into === "F32") return new Uint8Array(weights.buffer);
  if (into === "F16") return new Uint8Array(Uint16Array.from(weights, halfOf).buffer);
  return into === "Q8_0" ? toQ8_0(weights) : toQ4_1(weights);
}

function joined(parts: Uint8Array[]): Uint8Array<ArrayBuffer> {
  const whole = new Uint8Array(parts.reduce((sum, part) => sum + part.length, 0));
  let at = 0;
  for (const part of parts) {
    whole.set(part, at);
    at += part.length;
  }
  return whole;
}

export class Quantiser {
  constructor(
    private readonly steps: Step[],
    /** How many bytes of the file it has taken. */
    public position = 0,
    /** The last of those, which do not yet make a whole block. */
    public waiting = new Uint8Array(),
  ) {}

  /** Takes the file's next bytes, and gives the stored file's. */
  take(chunk: Uint8Array<ArrayBuffer>): Uint8Array<ArrayBuffer> {
    const bytes = this.waiting.length ? joined([this.waiting, chunk]) : chunk;
    const first = this.position - this.waiting.length;
    this.position += chunk.length;
    this.waiting = new Uint8Array();
    const made = [];
    for (const step of this.steps) {
      if (step.offset >= this.position) break;
      const start = Math.max(step.offset - first, 0);
      const end = Math.min(step.offset + step.length - first, bytes.length);
      if (start >= end) continue;
      const cut = end - ((end - start) % unitOf(step));
      made.push(converted(bytes.subarray(start, cut), step));
      this.waiting = bytes.slice(cut, end);
    }
    return joined(made);
  }
}
