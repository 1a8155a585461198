// Sampling for the wasm provider, for draws with adjustments, and for a GPU whose own draws are wrong,
// by the rules of native/sampler.py.
import { type Draw, NOT_FINITE, type Scored } from "../../generated/engine";
import type { Pick } from "./messages";

/** As in sampler.wgsl: a token that is 1e14 times less likely than the first is never picked. */
const MAX_DEPTH = 32;

const sum = (weights: Float64Array) => weights.reduce((total, weight) => total + weight);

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

function adjusted(own: Float32Array, { mask, adjustments }: Draw): Float32Array {
  const logits = mask || adjustments ? own.slice() : own;
  if (adjustments) {
    const { repeated, repetition, biased, biases } = adjustments;
    for (const token of repeated) logits[token] *= logits[token] < 0 ? repetition : 1 / repetition;
    for (const [index, token] of biased.entries()) logits[token] += biases[index];
  }
  for (let token = 0; mask && token < logits.length; token++) {
    if (!((mask[token >> 3] >> (token & 7)) & 1)) logits[token] = Number.NEGATIVE_INFINITY;
  }
  return logits;
}

function drawn(logits: Float32Array, peak: number, { temperature, topK, topP, random, adjustments }: Draw) {
  const tokens: number[] = [];
  for (let token = 0; token < logits.length; token++) {
    if (peak - logits[token] < MAX_DEPTH * temperature) tokens.push(token);
  }
  const weights = new Float64Array(tokens.map((token) => Math.exp((logits[token] - peak) / temperature)));
  // Tokens below this bound cannot add up to the mass that top-p cuts off, so they need no sorting.
  const negligible = topK > 0 ? 0 : (1 - topP) / weights.length;
  const ranked = weights.filter((weight) => weight >= negligible);
  if (topK > 0 || topP < 1) ranked.sort().reverse();
  let least = topK > 0 && topK < ranked.length ? ranked[topK - 1] : 0;
  const keep = (values: Float64Array) => values.map((weight) => (weight >= least ? weight : 0));
  if (topP < 1) least = ranked[reach(keep(ranked), topP * sum(keep(weights)))];
  least = Math.max(least, adjustments?.minP ?? 0);
  const kept = keep(weights);
  return tokens[reach(kept, random * sum(kept))];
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
