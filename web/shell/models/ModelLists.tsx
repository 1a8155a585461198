import { useState } from "preact/hooks";
import type { Models, StoredModel } from "../../generated/protocol";
import { Icon } from "../ui/Icon";
import { choose, remove, type State } from "./state";
import { t } from "./texts";
import { bytes, hostOf, titleOf } from "./words";

interface Props {
  state: State;
  library: Models;
}

export function StoredModels({ state, library }: Props) {
  const used = library.stored.reduce((sum, model) => sum + model.loaded, 0);
  return (
    <section>
      <div class="model-heading">
        <h3>{t.inBrowser}</h3>
        <span class="muted">{t.space(bytes(used), bytes(library.free))}</span>
      </div>
      <ul class="model-list">
        {library.stored.map((model) => (
          <StoredRow
            key={model.id}
            model={model}
            title={titleOf(model.model, library)}
            inUse={model.id === state.ready?.id}
          />
        ))}
      </ul>
    </section>
  );
}

function StoredRow({ model, title, inUse }: { model: StoredModel; title: string; inUse: boolean }) {
  const [asking, setAsking] = useState(false);
  const { hub, dtype, complete } = model;
  const size = complete ? bytes(model.total) : t.of(bytes(model.loaded), bytes(model.total));
  const verb = complete ? t.use : t.resume;
  return (
    <li>
      <div class="model-label">
        <strong>{title}</strong>
        <small>{[size, dtype, hostOf(hub) ?? t.folder].join(" · ")}</small>
      </div>
      {asking ? (
        <button type="button" class="button small danger" onClick={() => remove(model.id)}>
          {t.really(bytes(model.loaded))}
        </button>
      ) : inUse ? (
        <span class="badge">{t.inUse}</span>
      ) : (
        <button
          type="button"
          class="button small"
          aria-label={`${verb} ${title}`}
          onClick={() => choose({ model: model.model, hub, dtype }, { download: !complete })}
        >
          {verb}
        </button>
      )}
      <button
        type="button"
        class={asking ? "button small" : "icon-button"}
        aria-label={`${asking ? t.keep : t.remove} ${title}`}
        onClick={() => setAsking(!asking)}
      >
        {asking ? t.keep : <Icon name="trash" />}
      </button>
    </li>
  );
}

export function Catalog({ state, library }: Props) {
  const entries = library.catalog.filter(
    (entry) => !library.stored.some(({ model, hub }) => model === entry.model && hub === library.hub),
  );
  if (!entries.length) return null;
  return (
    <section>
      <div class="model-heading">
        <h3>{t.catalog}</h3>
        <span class="muted">{t.catalogFrom(hostOf(library.hub) ?? "")}</span>
      </div>
      <ul class="model-list">
        {entries.map(({ model, title, size, licence, thinks, small, tested }) => (
          <li key={model}>
            <div class="model-label">
              <strong>{title}</strong>
              <small>
                {[bytes(size), licence, thinks && t.thinks, tested ? t.tested : t.untested]
                  .filter(Boolean)
                  .join(" · ")}
              </small>
            </div>
            {small || state.browser?.webgpu ? (
              <button
                type="button"
                class="button small"
                aria-label={`${t.get} ${title}`}
                onClick={() => choose({ model }, { download: true })}
              >
                {t.get}
              </button>
            ) : (
              <span class="badge warning">{t.needsGpu}</span>
            )}
          </li>
        ))}
      </ul>
      {entries.some(({ tested }) => !tested) && <small>{t.untestedNote}</small>}
    </section>
  );
}
