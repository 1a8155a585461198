import { signal } from "@preact/signals";
import type { Offer } from "../../generated/protocol";
import { translated } from "../errors/wording";
import { server } from "../server/state";
import { chatInView } from "../state";
import { Waiting } from "../Waiting";
import { choose, dismiss, keepModel, load, pause, propose, remove } from "./actions";
import { Lighter, Stronger } from "./Catalog";
import { openingCrashed } from "./choice";
import { Failure } from "./Failure";
import { FileChoice } from "./FileChoice";
import { JobProgress } from "./JobProgress";
import { NoWebGpu } from "./NoWebGpu";
import { PickAgain } from "./Picker";
import { change, choiceOfStored, type State, state } from "./state";
import { t } from "./texts";
import { bytes, hostOf, titleOf } from "./words";

/** What stands between the user and a model: the offer, the download, or a failure. Else its warnings. */
export function ModelGate() {
  const now = state.value;
  const { pending, offer, job, error, browser, library, ready } = now;
  if (ready && now.deleting.includes(ready.id) && !now.dialog) {
    return (
      <section class="card model-gate awaited" aria-label={t.model}>
        <Waiting what={t.deletedAfter(titleOf(ready.model, library))} />
        <div class="row">
          <button type="button" class="button" onClick={() => keepModel(ready.id)}>
            {t.keep}
          </button>
        </div>
      </section>
    );
  }
  if (!pending)
    return <Warnings warnings={ready?.cautions?.map((each) => translated(each) ?? each.text) ?? []} />;
  const model = offer?.model ?? pending.model;
  const refused = error?.code === "no_webgpu";
  const lacksGpu = browser?.secure && !browser.webgpu && pending.device !== "wasm";
  return (
    <section class={now.awaited ? "card model-gate awaited" : "card model-gate"} aria-label={t.model}>
      {model && <h2>{titleOf(model, library)}</h2>}
      {!job && (refused || lacksGpu) && <NoWebGpu state={now} />}
      {!job && now.files && <FileChoice files={now.files} choice={pending} />}
      {!job && offer && <OfferText state={now} offer={offer} />}
      {!job && <Lighter state={now} />}
      {!job && !offer && !error && (
        <div class="model-progress">
          <p class="muted" role="status">
            {browser ? t.lookingUp : t.starting}
          </p>
          <div class="model-pulse" />
        </div>
      )}
      {job && <JobProgress job={job} />}
      {job?.stage === "queued" && <Waiting />}
      {error && !refused && <Failure error={error} />}
      {browser && job?.stage !== "opening" && <Actions state={now} />}
      {!job && !error && <Stronger state={now} />}
    </section>
  );
}

/** A page may read a folder only in the visit in which it was picked. */
function lacksFolder({ offer, pending }: State): boolean {
  return offer?.hub === "folder" && !offer.complete && !pending?.files;
}

function OfferText({ state: now, offer }: { state: State; offer: Offer }) {
  const host = hostOf(offer.hub);
  if (offer.complete)
    return now.error ? null : <p class="muted">{openingCrashed() ? t.crashed : t.stored}</p>;
  if (lacksFolder(now)) return <p class="muted">{t.copyCut}</p>;
  return (
    <div class="model-offer">
      {!now.library?.stored.length && !now.files && <p class="muted">{t.welcome}</p>}
      <p>
        {host ? t.download(bytes(offer.total), host) : t.copyFolder(bytes(offer.total))}{" "}
        {offer.kept && t.kept(bytes(offer.kept))}{" "}
        {offer.loaded > 0 && now.error?.code !== "bad_download" && t.partly(bytes(offer.loaded))}{" "}
        {offer.device === "wasm" && t.onCpu}
      </p>
    </div>
  );
}

const FINAL = [
  "unsupported_model",
  "not_a_model",
  "bad_model",
  "too_large",
  "forbidden",
  "bad_model_name",
  "bad_hub",
];

/** Trying again would fail in the same way. */
function isFinal({ error }: State): boolean {
  return FINAL.includes(error?.code ?? "") || error?.params?.reason === "variant";
}

/** The first button stays one element through its roles, so that it keeps the keyboard's focus. */
function mainAction(now: State): [string, () => void] | undefined {
  const { job, offer, error, pending = {} } = now;
  if (job) return [job.stage === "other_tab" || job.stage === "queued" ? t.leaveOff : t.pause, pause];
  if (error?.code === "no_webgpu" || lacksFolder(now)) return undefined;
  if (error && isFinal(now)) {
    const { hub, files } = pending;
    const model = error.params?.others;
    if (now.files || !model) return [t.others, () => change({ dialog: "models" })];
    return [t.otherFiles, () => choose({ model: String(model), hub, files }, { browse: true })];
  }
  const loadNow = () => {
    change({ awaited: true });
    void load();
  };
  if (offer) return [error?.details ? t.retry : t.load, loadNow];
  return error && [t.retry, () => propose(pending, { awaited: true })];
}

function Actions({ state: now }: { state: State }) {
  const { job, offer, ready, library, error } = now;
  const main = mainAction(now);
  const inUse = ready || server.value;
  // Only the tab that downloads can take the bytes away.
  const cancels = job ? job.stage !== "other_tab" && job.stage !== "queued" : Boolean(offer?.loaded);
  const stored = library?.stored.filter(({ id, complete }) => complete && id !== offer?.id) ?? [];
  const instead = !job && !inUse && (error || offer?.complete === false) ? stored.slice(0, 3) : [];
  return (
    <div class="row">
      {main && (
        <button type="button" class={job ? "button" : "button primary"} onClick={main[1]}>
          {main[0]}
        </button>
      )}
      {lacksFolder(now) && <PickAgain look="primary" model={offer?.model} file={now.pending?.file} />}
      {instead.map((model) => (
        <button key={model.id} type="button" class="button" onClick={() => choose(choiceOfStored(model))}>
          {t.useStored(titleOf(model.model, library))}
        </button>
      ))}
      {offer && !offer.complete && cancels && (
        <button type="button" class="button quiet" onClick={() => remove(offer.id)}>
          {t.cancel}
        </button>
      )}
      {!job && main?.[0] !== t.others && (
        <button type="button" class="button quiet" onClick={() => change({ dialog: "models" })}>
          {t.others}
        </button>
      )}
      {!job && (inUse || (now.awaited && chatInView.value !== null)) && (
        <button
          type="button"
          class="button quiet"
          onClick={inUse ? dismiss : () => change({ awaited: false })}
        >
          {t.notNow}
        </button>
      )}
    </div>
  );
}

const dismissed = signal<string[]>([]);

function Warnings({ warnings }: { warnings: string[] }) {
  const seen = dismissed.value;
  const fresh = warnings.filter((warning) => !seen.includes(warning));
  if (!fresh.length) return null;
  return (
    <div class="notice warning model-warnings" role="status">
      <p>{fresh.join(" ")}</p>
      <button
        type="button"
        class="button small"
        onClick={() => {
          dismissed.value = warnings;
        }}
      >
        {t.dismiss}
      </button>
    </div>
  );
}
