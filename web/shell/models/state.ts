/** What the page knows of models. */

import { signal } from "@preact/signals";
import type {
  Checked,
  Choice,
  Loading,
  Models,
  Offer,
  OfferedFile,
  Progress,
  Ready,
  StoredModel,
  WorkerError,
} from "../../generated/protocol";

export interface Job {
  stage: Loading["stage"];
  text: string;
  files: Record<string, { loaded: number; total: number }>;
  pace?: Pick<Progress, "rate" | "secondsLeft">;
}

export interface State {
  browser?: Checked;
  library?: Models;
  /** The model in use. */
  ready?: Ready;
  /** The choice that loaded it, or that will be loaded when a server is left. */
  inUse?: Choice;
  /** A choice that is on its way: looked up, offered, downloading, or failed. */
  pending?: Choice;
  /** The user made that choice just now, and is waiting to see what comes of it. */
  awaited?: boolean;
  offer?: Offer;
  /** The forms of the pending model. They stay in view while another of them is looked up. */
  files?: OfferedFile[];
  job?: Job;
  error?: WorkerError;
  /** The ids of the models that are being deleted, or will be when their replies have ended. */
  deleting: string[];
  dialog?: "models" | "diagnostics" | "benchmark";
  /** The id of the model whose benchmark that dialog shows. */
  benchmarked?: string;
}

export const state = signal<State>({ deleting: [] });

export const NOTHING_PENDING = {
  pending: undefined,
  awaited: false,
  offer: undefined,
  files: undefined,
  job: undefined,
  error: undefined,
};

export function change(part: Partial<State>): void {
  state.value = { ...state.peek(), ...part };
}

/** A dialog also reports that it has closed when another has taken its place. */
export function closeDialog(name: State["dialog"]): void {
  if (state.value.dialog === name) change({ dialog: undefined });
}

/** The newest choice, whose device and context the next one inherits. */
export function currentChoice({ pending, inUse }: State): Choice {
  return pending ?? inUse ?? {};
}

export function choiceOfStored({ model, hub, file, dtype }: StoredModel): Choice {
  const { device, context } = currentChoice(state.value);
  // Only safetensors can be kept in several forms.
  return {
    model,
    hub,
    file,
    device,
    context,
    ...(file.includes(".safetensors") && { dtype: dtype as Choice["dtype"] }),
  };
}
