// Sampling for the wasm provider, for draws with adjustments, and for a GPU whose own draws are wrong,
// by the rules of native/sampler.py.
import { type Draw, NOT_FINITE, type Penalties, type Scored } from "../../generated/engine";
import type { Pick } from "./messages";

/** As in sampler.wgsl: a token that is 1e14 times less likely than the first is never picked. */
const MAX_DEPTH = 32;

// Loops over the whole vocabulary are written out, since `map` and `reduce` take several times as long.
function sum(weights: Float64Array): number {
  let total = 0;
  for (let index = 0; index < weights.length; index++) total += weights[index];
  return total;
}

/** The index at which the running sum of `weights` reaches `goal`. Zeros are never found. */
function reach(weights: Float64Array, goal: number): number {
  let rest = goal;
  for (let index = 0; index < weights.length; index++) {
    rest -= weights[index];
    if (rest <= 0 && weights[index] > 0) return index;
  }
  return weights.findLastIndex((weight) => weight > 0);
}

function peakOf(logits: Float32Array): number {
  let peak = Number.NEGATIVE_INFINITY;
  for (let token = 0; token < logits.length; token++) peak = Math.max(peak, logits[token]);
  return peak;
}

function penalise(logits: Float32Array, { tokens, replyStart, repetition, presence, frequency }: Penalties) {
  const written = tokens.slice(replyStart);
  for (const token of new Set(tokens)) logits[token] *= logits[token] < 0 ? repetition : 1 / repetition;
  for (const token of new Set(written)) logits[token] -= presence;
  for (const token of written) logits[token] -= frequency;
}

function adjusted(own: Float32Array, { mask, penalties, adjustments }: Draw): Float32Array {
  const logits = mask || penalties || adjustments ? own.slice() : own;
  if (penalties) penalise(logits, penalties);
  if (adjustments) {
    const { biased, biases } = adjustments;
    for (const [index, token] of biased.entries()) logits[token] += biases[index];
  }
  for (let token = 0; mask && token < logits.length; token++) {
    if (!((mask[token >> 3] >> (token & 7)) & 1)) logits[token] = Number.NEGATIVE_INFINITY;
  }
  return logits;
}

/** No logit below this is among the `count` highest: it is the lowest of the peaks of so many parts of `logits`. */
function floorOfTop(logits: Float32Array, count: number): number {
  const length = count && Math.floor(logits.length / count);
  if (!length) return Number.NEGATIVE_INFINITY;
  // The likely tokens have low ids, so each part takes every `count`th token.
  const peaks = logits.slice(0, count);
  for (let first = count; first < length * count; first += count) {
    for (let part = 0; part < count; part++) peaks[part] = Math.max(peaks[part], logits[first + part]);
  }
  return peaks.reduce((lowest, peak) => Math.min(lowest, peak));
}

/** The lowest weight that top-k and then top-p keep. */
function leastKept(weights: Float64Array, { topK, topP }: Draw): number {
  if (!topK && topP >= 1) return 0;
  // Tokens below this bound cannot add up to the mass that top-p cuts off, so they need no sorting.
  const negligible = topK ? 0 : ((1 - topP) * sum(weights)) / weights.length;
  const candidates: number[] = [];
  for (let token = 0; token < weights.length; token++) {
    if (weights[token] > 0.999 * negligible) candidates.push(weights[token]);
  }
  const ranked = Float64Array.from(candidates).sort().reverse();
  const least = topK && topK < ranked.length ? ranked[topK - 1] : 0;
  if (topP >= 1) return least;
  const kept = ranked.filter((weight) => weight >= least);
  return kept[reach(kept, topP * sum(topK ? kept : weights))];
}

function drawn(logits: Float32Array, peak: number, draw: Draw): number {
  const floor = Math.max(floorOfTop(logits, draw.topK), peak - MAX_DEPTH * draw.temperature);
  const weights = new Float64Array(logits.length);
  for (let token = 0; token < logits.length; token++) {
    if (logits[token] >= floor) weights[token] = Math.exp((logits[token] - peak) / draw.temperature);
  }
  const least = Math.max(leastKept(weights, draw), draw.adjustments?.minP ?? 0);
  for (let token = 0; token < weights.length; token++) if (weights[token] < least) weights[token] = 0;
  return reach(weights, draw.random * sum(weights));
}

function scored(logits: Float32Array, picked: number, count: number): Scored {
  const peak = peakOf(logits);
  const top: number[] = [];
  let total = 0;
  logits.forEach((logit, token) => {
    total += Math.exp(logit - peak);
    if (top.length < count || logit > logits[top[count - 1]]) {
      top.splice(top.findLastIndex((other) => logits[other] >= logit) + 1, 0, token);
      top.length = Math.min(top.length, count);
    }
  });
  const tokens = [picked, ...top];
  return { tokens, logprobs: tokens.map((token) => logits[token] - peak - Math.log(total)) };
}

export function sampleOnCpu(own: Float32Array, draw: Draw): Pick {
  const logits = adjusted(own, draw);
  const peak = peakOf(logits);
  if (!Number.isFinite(peak)) return NOT_FINITE;
  const token = draw.temperature === 0 ? logits.indexOf(peak) : drawn(logits, peak, draw);
  const count = draw.adjustments?.alternatives;
  return count === undefined ? token : scored(own, token, count);
}
