/** The offer of the embedding model, its download, and its removal. */

import { signal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import type { ChatFailure, EmbeddingModel, EmbeddingState } from "../../generated/protocol";
import { ask, on } from "../connection";
import { failureOf } from "../errors/wording";
import { FailureText } from "../FailureText";
import { firstChoice } from "../models/choice";
import { currentChoice, state as models } from "../models/state";
import { forbidden } from "../privacy/state";
import { t } from "./strings";

export const embedding = signal<EmbeddingState | null>(null);
const failure = signal<ChatFailure | null>(null);

on("embedding_state", (state) => {
  embedding.value = state;
});

forbidden.subscribe((isForbidden) => {
  if (!isForbidden && failure.value?.code === "network_off") failure.value = null;
});

/** It comes from the hub that the chat model does. */
async function act(action: NonNullable<EmbeddingModel["data"]>["action"]): Promise<void> {
  if (action !== "look") failure.value = null;
  const hub = currentChoice(models.value).hub ?? firstChoice().hub;
  const answer = await ask({ type: "embedding_model", data: { action, hub } });
  if (answer.status === "error") failure.value = failureOf(answer);
}

const megabytes = (bytes: number) => `${Math.round(bytes / 1e6)} MB`;

export function Meaning() {
  useEffect(() => void act("look"), []);
  const { state, host = "", size = 0, loaded = 0 } = embedding.value ?? {};
  const button = (label: string, action: "download" | "pause" | "delete") => (
    <button
      key={action === "delete" && state === "absent"}
      type="button"
      class="button small"
      onClick={() => act(action)}
    >
      {label}
    </button>
  );
  return (
    <section class="stack library-part" aria-label={t.meaning}>
      <h3>{t.meaning}</h3>
      {state && <p class="muted">{state === "stored" ? t.meaningOn(megabytes(size)) : t.meaningOffer}</p>}
      {state === "downloading" && <progress value={loaded} max={size} aria-label={t.meaning} />}
      <div class="row">
        {state === "absent" && button(t.download(megabytes(size - loaded), host), "download")}
        {state === "downloading" && button(t.pause, "pause")}
        {state !== "downloading" && loaded > 0 && button(t.deleteModel, "delete")}
      </div>
      {failure.value && (
        <div class="notice warning" role="alert">
          <FailureText failure={failure.value} />
        </div>
      )}
    </section>
  );
}
