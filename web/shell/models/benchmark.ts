/** Runs the benchmark, and keeps each model's last whole result. */

import { signal } from "@preact/signals";
import type { Figure } from "../../generated/protocol";
import { on, onRestart, send } from "../connection";
import { keep, recallJson } from "../preferences";
import { change, state } from "./state";

export interface Result {
  figures: Figure[];
  /** How it ended, in the worker's words. */
  outcome?: string;
}

interface Kept extends Result {
  /** Milliseconds since 1970. */
  at: number;
  device: string;
}

/** A benchmark that is running, or that was stopped or failed. It has `progress` while it runs. */
export const current = signal<(Result & { id: string; progress?: number }) | undefined>(undefined);

const stored = () => recallJson<{ version: 1; models: Record<string, Kept> }>("benchmarks")?.models ?? {};

/** By the ids of stored models. */
export const results = signal(stored());
let stopped = false;

export const isMeasuring = (): boolean => current.value?.progress !== undefined;

function keepResult(id: string, result: Kept | undefined): void {
  const { [id]: _, ...others } = stored();
  results.value = result ? { ...others, [id]: result } : others;
  keep("benchmarks", JSON.stringify({ version: 1, models: results.value }));
}

export const forgetBenchmark = (id: string): void => keepResult(id, undefined);

export function startBenchmark(): void {
  const id = state.value.ready?.id;
  if (!id || isMeasuring()) return;
  stopped = false;
  current.value = { id, figures: [], progress: 0 };
  send({ type: "benchmark" });
}

/** Shows a model's last result, or measures it if it has none. */
export function showBenchmark(id: string): void {
  change({ dialog: "benchmark", benchmarked: id });
  if (!results.value[id] && id === state.value.ready?.id) startBenchmark();
}

export function stopBenchmark(): void {
  stopped = true;
  send({ type: "stop_benchmark" });
}

/** Three significant digits are all that a short measurement has. */
export const withUnit = ({ value, unit }: Figure): string => `${Number(value.toPrecision(3))} ${unit}`;

export function rowsOfResult({ figures, outcome }: Result): [name: string, value: string][] {
  const rows = figures.map((figure): [string, string] => [figure.name, withUnit(figure)]);
  return outcome ? [...rows, ["Outcome", outcome]] : rows;
}

function end(outcome: string): void {
  current.value = current.value && { ...current.value, progress: undefined, outcome };
}

on("measuring", ({ figures, progress }) => {
  const id = state.value.ready?.id;
  if (id) current.value = { id, figures, progress };
});
on("measured", ({ figures, agreement }) => {
  const { ready } = state.value;
  if (stopped || !ready) return end(agreement);
  keepResult(ready.id, { figures, outcome: agreement, at: Date.now(), device: ready.device });
  current.value = undefined;
});
on("error", ({ command, data }) => command === "benchmark" && end(data));
onRestart(() => {
  current.value = undefined;
});
