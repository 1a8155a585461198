// Sampling for the wasm provider, and for a GPU whose own draws are wrong, by the rules of native/sampler.py.
import { type Draw, NOT_FINITE } from "../../generated/ports";

/** As in sampler.wgsl: a token that is 1e14 times less likely than the first is never picked. */
const MAX_DEPTH = 32;

/** The index at which the running sum of `weights` reaches `share` of the whole. Zeros are never found. */
function reach(weights: Float64Array, share: number): number {
  let rest = share * weights.reduce((total, weight) => total + weight);
  for (let index = 0; index < weights.length; index++) {
    rest -= weights[index];
    if (rest <= 0 && weights[index] > 0) return index;
  }
  return weights.findLastIndex((weight) => weight > 0);
}

export function sampleOnCpu(logits: Float32Array, { temperature, topK, topP, random }: Draw): number {
  let peak = Number.NEGATIVE_INFINITY;
  for (let token = 0; token < logits.length; token++) peak = Math.max(peak, logits[token]);
  if (!Number.isFinite(peak)) return NOT_FINITE;
  if (temperature === 0) return logits.indexOf(peak);

  const tokens: number[] = [];
  for (let token = 0; token < logits.length; token++) {
    if (peak - logits[token] < MAX_DEPTH * temperature) tokens.push(token);
  }
  const weights = new Float64Array(tokens.map((token) => Math.exp((logits[token] - peak) / temperature)));
  const ranked = weights.toSorted().reverse();
  let least = topK > 0 && topK < ranked.length ? ranked[topK - 1] : 0;
  const keep = (values: Float64Array) => values.map((weight) => (weight >= least ? weight : 0));
  if (topP < 1) least = ranked[reach(keep(ranked), topP)];
  return tokens[reach(keep(weights), random)];
}
