// Sampling for the wasm provider, by the rules of native/sampler.py.
import type { Draw } from "../../generated/ports";
import { NOT_FINITE } from "./messages";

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
  const peak = logits.reduce((a, b) => Math.max(a, b));
  if (!Number.isFinite(peak)) return NOT_FINITE;
  if (temperature === 0) return logits.indexOf(peak);

  const weights = Float64Array.from(logits, (logit) => Math.exp((logit - peak) / temperature));
  const ranked = weights.toSorted().reverse();
  let least = topK > 0 && topK < ranked.length ? ranked[topK - 1] : 0;
  const keep = (values: Float64Array) => values.map((weight) => (weight >= least ? weight : 0));
  if (topP < 1) least = ranked[reach(keep(ranked), topP)];
  return reach(keep(weights), random);
}
