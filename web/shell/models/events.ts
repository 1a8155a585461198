/** Follows what the worker says of models, and asks for the first one. */

import type { Choice } from "../../generated/protocol";
import { on, onRestart, send } from "../connection";
import { forbidden } from "../privacy/state";
import { server } from "../server/state";
import { load, pause, propose, refreshLibrary } from "./actions";
import { clearAddress, firstChoice, lastModel, noteDownload, notedDownload, setOpening } from "./choice";
import { change, choiceOfStored, currentChoice, type Job, NOTHING_PENDING, state } from "./state";

async function begin(choice: Choice): Promise<void> {
  send({ type: "check" });
  const proposal = !server.value || state.value.pending ? proposeOrStored(choice) : change({ inUse: choice });
  void refreshLibrary();
  await proposal;
}

/** A load that the worker's crash cut short goes on in the next worker. After a second crash the user decides. */
function followCrashes(): void {
  let wasLoading = false;
  let crashes = 0;
  on("ready", () => (crashes = 0));
  on("error", ({ code }) => {
    if (code !== "worker_crashed") return;
    wasLoading = Boolean(state.value.job);
    crashes++;
    // Without an offer there is no Load button, whose click no worker would hear.
    change({ ready: undefined, job: undefined, offer: undefined });
  });
  onRestart(async () => {
    const [choice, resumes] = [currentChoice(state.value), wasLoading && crashes === 1];
    await begin(choice);
    const { offer, job, pending } = state.value;
    if (resumes && offer && !job && pending?.model === choice.model) void load();
  });
}

/** A choice that names a mirror and no model means the one that came from there before, if any did. */
async function proposeOrStored(choice: Choice, options?: { awaited: boolean }): Promise<void> {
  if (choice.model || !choice.hub) return propose(choice, options);
  const pending = { ...choice };
  change({ ...NOTHING_PENDING, pending });
  await refreshLibrary();
  if (state.value.pending !== pending) return;
  // The worker stores a hub's whole address. A link may give a path, or leave out the scheme.
  const given = choice.hub.replace(/\/+$/, "");
  const whole = URL.canParse(given, location.href) && new URL(given, location.href).href.replace(/\/$/, "");
  const isGiven = (hub: string) => hub === whole || hub.endsWith(`://${given}`);
  const stored = state.value.library?.stored.filter(({ complete, hub }) => complete && isGiven(hub)) ?? [];
  const own = stored.find(({ model }) => model === lastModel()) ?? stored[0];
  const stays = own && !choice.dtype && !choice.file ? choiceOfStored(own) : {};
  await propose({ ...stays, ...choice, model: own?.model }, options);
}

function changeJob(part: (job: Job) => Partial<Job>): void {
  const { job } = state.value;
  if (job) change({ job: { ...job, ...part(job) } });
}

/** The id of the model that the last visit was downloading beside the one in use. */
let unfinished = notedDownload();

export function followModels(): void {
  on("checked", (browser) => change({ browser }));
  on("ready", (ready) => change({ ready }));
  on("unloaded", () => change({ ready: undefined }));

  on("models", (library) => {
    const { offer, pending, ready } = state.value;
    const stored = library.stored.find(({ id }) => id === offer?.id);
    const { loaded = 0, complete = false, total = offer?.total ?? 0 } = stored ?? {};
    change({ library, offer: offer && { ...offer, loaded, complete, total } });
    if (pending || !(ready || server.value)) return;
    const begun = library.stored.find(({ id, complete }) => id === unfinished && !complete);
    unfinished = null;
    if (begun) void propose(choiceOfStored(begun), { eager: false, awaited: true });
  });

  on("loading", ({ stage, data }) => {
    const { job, offer } = state.value;
    setOpening(stage === "opening" && Boolean(job));
    if (stage === "downloading") noteDownload(offer?.id);
    changeJob(({ files }) => ({
      stage,
      text: data,
      pace: undefined,
      files: stage === "listing" ? {} : files,
    }));
  });

  for (const status of ["initiate", "progress", "done"] as const) {
    on(status, (event) =>
      changeJob((job) => ({
        files: { ...job.files, [event.file]: event },
        pace: event.status === "progress" && event.rate ? event : job.pace,
      })),
    );
  }

  // A server that is chosen takes the place of the model, and of any that was on its way.
  let before = server.value;
  server.subscribe((chosen) => {
    const { job, inUse, pending } = state.value;
    if (chosen && chosen !== before) {
      if (job) pause();
      clearAddress();
      setOpening(false);
      change({ ...NOTHING_PENDING, inUse: inUse ?? pending });
    }
    before = chosen;
  });

  on("server_left", () => {
    const { pending, ready, inUse } = state.value;
    if (!pending && !ready) void proposeOrStored(inUse ?? firstChoice(), { awaited: true });
  });

  followCrashes();

  addEventListener("online", () => {
    const { error, pending, awaited } = state.value;
    if (error?.code !== "network" || !pending) return;
    void (error.command === "load" ? load() : propose(pending, { awaited }));
  });
  // Once the network is allowed again, the page must stop saying that it is off. A download still waits for a click.
  forbidden.subscribe((isForbidden) => {
    const { error, offer, pending, awaited } = state.value;
    if (isForbidden || error?.code !== "network_off" || !pending) return;
    if (offer) change({ error: undefined });
    else void propose(pending, { awaited });
  });
  // Another tab may have added or deleted a model.
  document.addEventListener("visibilitychange", () => document.hidden || refreshLibrary());

  void begin(firstChoice());
}
