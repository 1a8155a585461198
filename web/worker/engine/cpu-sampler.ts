// Sampling for the wasm provider, by the rules of native/sampler.py.
import type { Draw } from "../../generated/ports";
import { NOT_FINITE } from "./messages";

const sum = (values: Float64Array) => values.reduce((total, value) => total + value, 0);

export function sampleOnCpu(logits: Float32Array, { temperature, topK, topP, random }: Draw): number {
  const peak = logits.reduce((a, b) => Math.max(a, b));
  if (!Number.isFinite(peak)) return NOT_FINITE;
  if (temperature === 0) return logits.indexOf(peak);

  const weights = Float64Array.from(logits, (logit) => Math.exp((logit - peak) / temperature));
  const ranked = weights.toSorted().reverse();
  let least = topK > 0 && topK < ranked.length ? ranked[topK - 1] : 0;
  if (topP < 1) {
    let wanted = topP * sum(ranked.filter((weight) => weight >= least));
    least = ranked.find((weight) => (wanted -= weight) <= 0) ?? least;
  }
  const kept = weights.map((weight) => (weight >= least ? weight : 0));
  let target = random * sum(kept);
  const token = kept.findIndex((weight) => (target -= weight) < 0);
  return token < 0 ? logits.indexOf(peak) : token;
}
