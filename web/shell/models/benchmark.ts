/** The benchmark that the diagnostics panel starts. Its figures outlive the panel. */

import { signal } from "@preact/signals";
import type { Figure } from "../../generated/protocol";
import { on, onRestart, send } from "../connection";

export interface BenchmarkState {
  running: boolean;
  figures: Figure[];
  /** How it ended, in the worker's words. */
  outcome?: string;
}

export const benchmark = signal<BenchmarkState>({ running: false, figures: [] });

export function startBenchmark(): void {
  benchmark.value = { running: true, figures: [] };
  send({ type: "benchmark" });
}

export const stopBenchmark = (): void => send({ type: "stop_benchmark" });

const end = (outcome?: string) => {
  benchmark.value = { ...benchmark.value, running: false, outcome };
};

on("measuring", ({ figures }) => {
  benchmark.value = { running: true, figures };
});
on("measured", ({ agreement }) => end(agreement));
on("error", ({ command, data }) => command === "benchmark" && end(data));
// Figures belong to the model that was measured.
on("unloaded", () => {
  benchmark.value = { running: benchmark.value.running, figures: [] };
});
onRestart(() => {
  benchmark.value = { running: false, figures: [] };
});
