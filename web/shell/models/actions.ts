/** Choosing, loading and deleting models. */

import type { Choice, OfferedFile, WorkerError } from "../../generated/protocol";
import { ask, send } from "../connection";
import { server } from "../server/state";
import { forgetBenchmark } from "./benchmark";
import { clearAddress, noteDownload, openingCrashed, remember, setOpening } from "./choice";
import { change, choiceOfStored, currentChoice, NOTHING_PENDING, state } from "./state";

interface Proposal {
  eager?: boolean;
  awaited?: boolean;
  /** List the repository's files, even if the model is stored or in the catalog. */
  browse?: boolean;
  files?: OfferedFile[];
}

/** Finds out what `choice` would download. A stored model then loads by itself if `eager`; any other, on a click. */
export async function propose(choice: Choice, options: Proposal = {}): Promise<void> {
  const { eager = true, awaited = false, browse, files } = options;
  if (state.value.job) pause();
  const pending = { ...choice };
  change({ ...NOTHING_PENDING, pending, awaited, files });
  const answer = await ask({ type: "survey", data: { ...pending, browse } }, "offer");
  const { job, error } = state.value;
  if (state.value.pending !== pending) return;
  if (answer.status === "error" && !job && !error) fail(answer);
  if (answer.status !== "offer") return;
  const forms = answer.files && answer.files.length > 1 ? answer.files : files;
  change({ offer: answer, files: forms });
  if (eager && answer.complete && !(browse && forms) && !job && !error && !openingCrashed()) void load();
}

/** Proposes another model, or other settings, in place of what the address asked for. */
export function choose(choice: Choice, { download = false, browse = false } = {}): void {
  clearAddress();
  setOpening(false);
  const { device, context } = currentChoice(state.value);
  void propose({ device, context, ...choice }, { awaited: true, browse });
  change({ dialog: undefined });
  if (download) void load();
}

/** Proposes another form of the pending model. */
export function takeFile({ file, dtype }: OfferedFile): void {
  const { pending, files, awaited } = state.value;
  clearAddress();
  void propose({ ...pending, file, dtype }, { eager: false, awaited, files });
}

/** While a server is in use, the settings wait for the next local model. */
export function runWith(settings: Pick<Choice, "device" | "context">): void {
  const choice = { ...currentChoice(state.value), ...settings };
  if (server.value && !state.value.pending) {
    remember(choice);
    change({ inUse: choice, dialog: undefined });
  } else choose(choice);
}

export async function load(): Promise<void> {
  const { pending, offer, ready } = state.value;
  if (!pending) return;
  // A folder's copy may have been given another name than the folder's.
  const lasting = (model = pending.model) => ({
    ...pending,
    files: undefined,
    ...(pending.files && { model }),
  });
  if (!ready) remember(lasting(offer?.model));
  // Without this the browser may evict the model when the disk runs short. Only a window can ask.
  if (!offer?.complete) void navigator.storage?.persist?.();
  change({ job: { stage: offer?.complete ? "opening" : "listing", text: "", files: {} }, error: undefined });
  const answer = await ask({ type: "load", data: pending }, "ready");
  if (answer.status === "ready") change({ inUse: lasting(answer.model) });
  if (state.value.pending !== pending || (answer.status === "error" && answer.code === "worker_crashed"))
    return;
  setOpening(false);
  if (answer.status === "ready") {
    remember(state.value.inUse);
    change(NOTHING_PENDING);
  }
  // The list tells how much of a stopped download is left, so the job is shown until it has come.
  await refreshLibrary();
  if (state.value.pending !== pending) return;
  change({ job: undefined });
  if (answer.status === "error") fail(answer);
}

/** A value that the worker refuses is dropped, so that neither Retry nor the next choice inherits it. */
function fail(error: WorkerError): void {
  if (error.code === "worker_crashed") return;
  const field = String(error.params?.field ?? "").replace("data.", "");
  const { pending, inUse } = state.value;
  if (pending && field in pending) {
    clearAddress([field]);
    change({ pending: { ...pending, [field]: undefined }, inUse: state.value.ready ? inUse : undefined });
  }
  change({ error });
}

export function pause(): void {
  send({ type: "stop_load" });
}

/** Goes back to the model or the server in use. */
export function dismiss(): void {
  noteDownload(undefined);
  change(NOTHING_PENDING);
}

export async function remove(id: string): Promise<void> {
  const offered = state.value.offer?.id === id ? state.value.pending : undefined;
  if (offered && state.value.job) pause();
  change({ deleting: [...state.value.deleting, id], error: offered ? undefined : state.value.error });
  const answer = await ask({ type: "delete_model", data: { id } }, "models");
  change({ deleting: state.value.deleting.filter((other) => other !== id) });
  if (answer.status === "error") fail(answer);
  if (answer.status === "models") forgetBenchmark(id);
  const { pending, ready, inUse } = state.value;
  if (answer.status !== "models" || (pending && pending !== offered)) return;
  if (ready || server.value) {
    if (pending) dismiss();
    return;
  }
  const other = answer.stored.find(({ complete }) => complete);
  const last = pending ?? inUse ?? {};
  // A folder whose copy is gone cannot be offered again.
  const again: Choice = last.hub === "folder" && !last.files ? { context: last.context } : last;
  // The mirror outlasts its last model.
  remember(
    other ? choiceOfStored(other) : again.hub && again.hub !== "folder" ? { hub: again.hub } : undefined,
  );
  void propose(other ? choiceOfStored(other) : again, { eager: false, awaited: true });
}

export function keepModel(id: string): void {
  send({ type: "keep_model", data: { id } });
}

export async function refreshLibrary(): Promise<void> {
  await ask({ type: "list_models" });
}
