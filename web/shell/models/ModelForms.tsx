import { signal } from "@preact/signals";
import { useState } from "preact/hooks";
import type { Choice } from "../../generated/protocol";
import { server } from "../server/state";
import { Icon } from "../ui/Icon";
import { choose, runWith } from "./actions";
import { Picker } from "./Picker";
import { currentChoice, type State } from "./state";
import { t } from "./texts";

const CONTEXTS = [2048, 4096, 8192, 16384, 32768];
/** These are offered for a model that was trained for as much. */
const LONG_CONTEXTS = [65536, 131072, 262144];

function onSubmit(act: () => void) {
  return (event: Event) => {
    event.preventDefault();
    act();
  };
}

/** It outlives the dialog, so that a refused name can be corrected. */
const typed = signal<{ model?: string; hub?: string }>({});

function type(part: typeof typed.value): void {
  typed.value = { ...typed.value, ...part };
}

export function AnotherModel({ state }: { state: State }) {
  const last = currentChoice(state).hub;
  const { model = "", hub = last === "folder" ? "" : (last ?? "") } = typed.value;
  const plain = { class: "input", autocapitalize: "off", spellcheck: false } as const;
  return (
    <form onSubmit={onSubmit(() => choose({ model, hub }, { browse: true }))}>
      <h3>{t.another}</h3>
      <div class="model-fields">
        <label class="field">
          {t.repository}
          <input
            {...plain}
            value={model}
            placeholder={state.library?.catalog[0]?.model}
            onInput={(event) => type({ model: event.currentTarget.value })}
          />
          <small>{t.repositoryHint}</small>
        </label>
        <label class="field">
          {t.hub}
          <input
            {...plain}
            inputmode="url"
            value={hub}
            placeholder={state.library?.hub}
            onInput={(event) => type({ hub: event.currentTarget.value })}
          />
          <small>{t.hubHint}</small>
        </label>
      </div>
      <div class="row">
        <button type="submit" class="button">
          {t.lookUp}
        </button>
        <Picker what="folder" look="quiet">
          <Icon name="folder" />
          {t.pickFolder}
        </Picker>
        <Picker what="file" look="quiet">
          <Icon name="file" />
          {t.pickFile}
        </Picker>
      </div>
    </form>
  );
}

export function RunSettings({ state }: { state: State }) {
  const choice = currentChoice(state);
  const asked = typeof choice.context === "number" ? choice.context : 0;
  const longest = (state.pending ? state.offer : state.ready)?.longest ?? 0;
  const sizes = new Set([...CONTEXTS, ...LONG_CONTEXTS.filter((size) => size <= longest), asked || 2048]);
  const [context, setContext] = useState(asked);
  const [device, setDevice] = useState<string>(choice.device ?? "");
  const changed = context !== (choice.context ?? 0) || device !== (choice.device ?? "");
  const apply = () =>
    runWith({ context: context || undefined, device: (device || undefined) as Choice["device"] });
  return (
    <form onSubmit={onSubmit(apply)}>
      <h3>{t.running}</h3>
      {server.value && <small>{t.localOnly}</small>}
      <div class="model-fields">
        <label class="field">
          {t.context}
          <select
            class="input"
            value={context}
            onChange={(event) => setContext(Number(event.currentTarget.value))}
          >
            <option value={0}>{t.automatic}</option>
            {[...sizes]
              .sort((a, b) => a - b)
              .map((size) => (
                <option key={size} value={size}>
                  {t.tokens(size.toLocaleString("en"))}
                </option>
              ))}
          </select>
          <small>{t.contextHint}</small>
        </label>
        <label class="field">
          {t.device}
          <select class="input" value={device} onChange={(event) => setDevice(event.currentTarget.value)}>
            <option value="">{t.automatic}</option>
            <option value="webgpu" disabled={!state.browser?.webgpu}>
              GPU (WebGPU)
            </option>
            <option value="wasm">CPU (WebAssembly)</option>
          </select>
        </label>
      </div>
      {changed && (
        <div class="row">
          <button type="submit" class="button primary">
            {t.apply}
          </button>
        </div>
      )}
    </form>
  );
}
