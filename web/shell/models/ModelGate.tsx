import { signal } from "@preact/signals";
import type { Offer } from "../../generated/protocol";
import { useServer } from "../server";
import { openingCrashed } from "./crashes";
import { Failure } from "./Failure";
import { JobProgress } from "./JobProgress";
import { NoWebGpu } from "./NoWebGpu";
import { change, dismiss, load, pause, propose, remove, type State, state } from "./state";
import { t } from "./texts";
import { bytes, hostOf, titleOf } from "./words";

/** What stands between the user and a model: the offer, the download, or a failure. Else its warnings. */
export function ModelGate() {
  const now = state.value;
  const { pending, offer, job, error, browser, library, ready } = now;
  if (!pending) return <Warnings warnings={ready?.warnings ?? []} />;
  const model = offer?.model ?? pending.model;
  const refused = error?.code === "no_webgpu";
  const lacksGpu = browser?.secure && !browser.webgpu && pending.device !== "wasm";
  return (
    <section class="card model-gate" aria-label={t.model}>
      {model && <h2>{titleOf(model, library)}</h2>}
      {!job && (refused || lacksGpu) && <NoWebGpu state={now} />}
      {!job && offer && <OfferText offer={offer} first={!library?.stored.length} />}
      {!job && !offer && !error && (
        <div class="model-progress">
          <p class="muted" role="status">
            {browser ? t.lookingUp : t.starting}
          </p>
          <div class="model-pulse" />
        </div>
      )}
      {job && <JobProgress job={job} />}
      {error && !refused && <Failure error={error} />}
      {browser && job?.stage !== "opening" && <Actions state={now} />}
    </section>
  );
}

function OfferText({ offer, first }: { offer: Offer; first: boolean }) {
  const host = hostOf(offer.hub);
  if (offer.complete) return <p class="muted">{openingCrashed() ? t.crashed : t.stored}</p>;
  return (
    <div class="model-offer">
      {first && <p class="muted">{t.welcome}</p>}
      <p>
        {host ? t.download(bytes(offer.total), host) : t.copyFolder(bytes(offer.total))}{" "}
        {offer.loaded > 0 && t.partly(bytes(offer.loaded))} {offer.device === "wasm" && t.onCpu}
      </p>
    </div>
  );
}

/** The first button stays one element through its roles, so that it keeps the keyboard's focus. */
function mainAction({ job, offer, error, pending = {} }: State): [string, () => void] | undefined {
  if (job) return [t.pause, pause];
  if (error?.code === "no_webgpu") return undefined;
  if (offer) return [error?.details ? t.retry : t.load, load];
  return error && [t.retry, () => propose(pending)];
}

function Actions({ state: now }: { state: State }) {
  const { job, offer, ready } = now;
  const main = mainAction(now);
  const server = useServer();
  return (
    <div class="row">
      {main && (
        <button type="button" class={job ? "button" : "button primary"} onClick={main[1]}>
          {main[0]}
        </button>
      )}
      {offer && !offer.complete && (job || (offer.loaded > 0 && offer.loaded < offer.total)) && (
        <button type="button" class="button quiet" onClick={() => remove(offer.id)}>
          {t.cancel}
        </button>
      )}
      {!job && (
        <button type="button" class="button quiet" onClick={() => change({ dialog: "models" })}>
          {t.others}
        </button>
      )}
      {!job && (ready || server) && (
        <button type="button" class="button quiet" onClick={dismiss}>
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
      <p lang="en">{fresh.join(" ")}</p>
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
