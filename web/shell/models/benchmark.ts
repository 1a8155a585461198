/** The benchmark that the diagnostics panel starts. Its figures outlive the panel. */

import type { Figure } from "../../generated/protocol";
import { Cell } from "../cell";
import { on, onRestart, send } from "../connection";

export interface BenchmarkState {
  running: boolean;
  figures: Figure[];
  /** How it ended, in the worker's words. */
  outcome?: string;
}

export const benchmark = new Cell<BenchmarkState>({ running: false, figures: [] });

export function startBenchmark(): void {
  benchmark.set({ running: true, figures: [] });
  send({ type: "benchmark" });
}

export const stopBenchmark = (): void => send({ type: "stop_benchmark" });

const end = (outcome?: string) => benchmark.set({ ...benchmark.value, running: false, outcome });

on("measuring", ({ figures }) => benchmark.set({ running: true, figures }));
on("measured", ({ agreement }) => end(agreement));
on("error", ({ command, data }) => command === "benchmark" && end(data));
onRestart(end);
