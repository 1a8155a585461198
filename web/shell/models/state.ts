/** What the page knows of models, and what it can ask of the worker. */

import { signal } from "@preact/signals";
import type {
  Checked,
  Choice,
  Loading,
  Models,
  Offer,
  Progress,
  Ready,
  WorkerError,
} from "../../generated/protocol";
import { on, onRestart, send } from "../connection";
import { state as remote } from "../server/state";
import { clearAddress, firstChoice, remember } from "./choice";
import { openingCrashed, setOpening } from "./crashes";

export interface Job {
  stage: Loading["stage"];
  text: string;
  files: Record<string, { loaded: number; total: number }>;
  pace?: Pick<Progress, "rate" | "secondsLeft">;
}

export interface State {
  browser?: Checked;
  library?: Models;
  /** The model in use, and the choice that loaded it. */
  ready?: Ready;
  inUse?: Choice;
  /** A choice that is on its way: looked up, offered, downloading, or failed. */
  pending?: Choice;
  offer?: Offer;
  job?: Job;
  error?: WorkerError;
  dialog?: "models" | "diagnostics";
}

const COMMANDS = ["load", "survey", "stop_load", "list_models", "delete_model"];

export const state = signal<State>({});

/** Each choice that was proposed. Its ticket is its place here. */
const choices: Choice[] = [];
/** The user stopped the job. A job that was replaced by another stops too, which is no news. */
let pausing = false;
/** The model whose offer must be made anew once it is gone. */
let removing: string | undefined;

export function change(part: Partial<State>): void {
  state.value = { ...state.value, ...part };
}

/** The newest choice, whose device and context the next one inherits. */
export function currentChoice({ pending, inUse }: State): Choice {
  return pending ?? inUse ?? {};
}

/** Finds out what `choice` would download. A stored model then loads at once, and any other on a click. */
export function propose(choice: Choice): void {
  if (state.value.job) send({ type: "stop_load" });
  const pending = { ...choice, ticket: choices.length };
  choices.push(pending);
  change({ pending, offer: undefined, job: undefined, error: undefined });
  send({ type: "survey", data: pending });
}

/** Proposes another model, or other settings, in place of what the address asked for. */
export function choose(choice: Choice, { download = false } = {}): void {
  clearAddress();
  setOpening(false);
  const { device, context } = currentChoice(state.value);
  propose({ device, context, ...choice });
  change({ dialog: undefined });
  if (download) load();
}

export function load(): void {
  const { pending, offer, ready } = state.value;
  if (!pending) return;
  if (!ready) remember(pending);
  // Without this the browser may evict the model when the disk runs short. Only a window can ask.
  if (!offer?.complete) void navigator.storage?.persist?.();
  change({ job: { stage: offer?.complete ? "opening" : "listing", text: "", files: {} }, error: undefined });
  pausing = false;
  send({ type: "load", data: pending });
}

export function pause(): void {
  pausing = true;
  send({ type: "stop_load" });
}

/** Goes back to the model in use. */
export function dismiss(): void {
  change({
    pending: state.value.ready || remote.value.server ? undefined : state.value.pending,
    offer: undefined,
    error: undefined,
  });
}

export function remove(id: string): void {
  const { offer, job, ready, pending } = state.value;
  if (offer?.id === id && job) pause();
  send({ type: "delete_model", data: { id } });
  if (offer?.id === id || ready?.id === id) removing = id;
  if (offer?.id === id && ready && ready.id !== id)
    change({ pending: undefined, offer: undefined, job: undefined });
  else if (ready?.id === id && !pending) change({ pending: state.value.inUse });
}

export function refreshLibrary(): void {
  send({ type: "list_models" });
}

function begin(choice: Choice): void {
  send({ type: "check" });
  if (!remote.value.server || state.value.pending) propose(choice);
  refreshLibrary();
}

function changeJob(part: (job: Job) => Partial<Job>): void {
  const { job } = state.value;
  if (job) change({ job: { ...job, ...part(job) } });
}

/** Brings the offer up to date with the bytes that a stopped download left. */
function endJob(): void {
  const { job, offer } = state.value;
  const files = Object.values(job?.files ?? {});
  const sum = (key: "loaded" | "total") => files.reduce((bytes, file) => bytes + file[key], 0);
  setOpening(false);
  change({
    job: undefined,
    offer: offer && files.length ? { ...offer, loaded: sum("loaded"), total: sum("total") } : offer,
  });
  refreshLibrary();
}

on("checked", (browser) => change({ browser }));

on("models", (library) => {
  change({ library });
  if (!removing || library.stored.some(({ id }) => id === removing)) return;
  removing = undefined;
  const { pending, job } = state.value;
  // The folder's copy is gone, so there is nothing to offer again.
  const next = pending?.hub === "folder" && !pending.files ? { context: pending.context } : pending;
  if (next && !job) {
    remember(undefined);
    propose(next);
  }
});

on("offer", (offer) => {
  if (offer.ticket !== state.value.pending?.ticket) return;
  change({ offer });
  if (offer.complete && !state.value.job && !state.value.error && !openingCrashed()) load();
});

on("loading", ({ stage, data }) => {
  setOpening(stage === "opening" && Boolean(state.value.job));
  changeJob(({ files }) => ({ stage, text: data, pace: undefined, files: stage === "listing" ? {} : files }));
});

for (const status of ["initiate", "progress", "done"] as const) {
  on(status, (event) =>
    changeJob((job) => ({
      files: { ...job.files, [event.file]: event },
      pace: event.status === "progress" && event.rate ? event : job.pace,
    })),
  );
}

on("load_stopped", () => {
  if (pausing) endJob();
});

on("ready", (ready) => {
  const loaded = choices[ready.ticket ?? -1];
  const inUse = { ...loaded, files: undefined };
  // `ready` also comes when the model in use changes its path, perhaps while the next one downloads.
  if (loaded !== state.value.pending || !state.value.job) return change({ ready, inUse });
  remember(inUse);
  setOpening(false);
  change({ ready, inUse, pending: undefined, offer: undefined, job: undefined, error: undefined });
  refreshLibrary();
});

// A server takes the place of the model, and of any that was on its way.
on("server_ready", ({ ticket }) => {
  if (ticket === undefined) return;
  if (state.value.job) send({ type: "stop_load" });
  const inUse = state.value.inUse ?? state.value.pending;
  clearAddress();
  setOpening(false);
  change({ inUse, pending: undefined, offer: undefined, job: undefined, error: undefined });
});

on("server_left", () => {
  const { pending, ready, inUse } = state.value;
  if (!pending && !ready) propose(inUse ?? firstChoice());
});

on("unloaded", () => change({ ready: undefined }));

on("error", (error) => {
  if (error.code === "worker_crashed") return change({ ready: undefined, job: undefined });
  if (error.command && !COMMANDS.includes(error.command)) return;
  if (error.command === "load") endJob();
  change({ error });
});

onRestart(() => begin(currentChoice(state.value)));

addEventListener("online", () => {
  const { error, pending } = state.value;
  if (error?.code !== "network" || !pending) return;
  if (error.command === "load") load();
  else propose(pending);
});

// Another tab may have added or deleted a model.
document.addEventListener("visibilitychange", () => document.hidden || refreshLibrary());

begin(firstChoice());
