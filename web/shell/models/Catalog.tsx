import type { CatalogModel, Models } from "../../generated/protocol";
import { choose } from "./actions";
import type { State } from "./state";
import { t } from "./texts";
import { bytes, hostOf, ownerOf } from "./words";

/** The models that are offered by name and not yet stored, with the recommended one first. */
export function Catalog({ state, library }: { state: State; library: Models }) {
  const isRecommended = ({ model }: CatalogModel) => model === library.recommended;
  const entries = library.catalog
    .filter((entry) => !library.stored.some(({ model, hub }) => model === entry.model && hub === library.hub))
    .sort((a, b) => Number(isRecommended(b)) - Number(isRecommended(a)));
  if (!entries.length) return null;
  return (
    <section>
      <div class="model-heading">
        <h3>{t.catalog}</h3>
        <span class="muted">{t.catalogFrom(hostOf(library.hub) ?? "")}</span>
      </div>
      <ul class="model-list model-catalog">
        {entries.map((entry) => (
          <Row
            key={entry.model}
            entry={entry}
            recommended={isRecommended(entry)}
            runs={entry.small || Boolean(state.browser?.webgpu)}
          />
        ))}
      </ul>
      {entries.some(({ tested }) => !tested) && <small>{t.untestedNote}</small>}
    </section>
  );
}

function Row({ entry, recommended, runs }: { entry: CatalogModel; recommended: boolean; runs: boolean }) {
  const { model, title, size, memory, licence, context, thinks, fits, goodFor } = entry;
  const line = (...parts: (string | false)[]) => parts.filter(Boolean).join(" · ");
  return (
    <li>
      <div class="model-label model-entry">
        <div>
          <strong>{title}</strong> {recommended && <span class="badge">{t.recommended}</span>}
          {runs && !recommended && !fits && <span class="badge warning">{t.tooLarge}</span>}
        </div>
        <span>{line(t.goodFor[goodFor], thinks && t.thinks)}</span>
        <small>{t.needsAt(bytes(size), bytes(memory), context.toLocaleString("en"))}</small>
        <small>{line(licence, t.filesBy(ownerOf(model)))}</small>
      </div>
      {runs ? (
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
  );
}

/** Under the offer of a model that is too large for this device: says so, and offers the one that suits it. */
export function Lighter({ state: { library, offer, browser } }: { state: State }) {
  const [offered, lighter] = [offer?.model, library?.recommended].map((name) =>
    library?.catalog.find(({ model }) => model === name),
  );
  if (!offered || !lighter || offer?.complete || !browser?.webgpu || offered.size <= lighter.size)
    return null;
  if (offered.fits && !browser.phone) return null;
  return (
    <div class="notice warning model-notice">
      <p>{offered.fits ? t.largeDownload : t.heavy(bytes(offered.memory))}</p>
      <div class="row">
        <button
          type="button"
          class="button"
          onClick={() => choose({ model: lighter.model, hub: offer?.hub })}
        >
          {t.useInstead(lighter.title, bytes(lighter.size))}
        </button>
      </div>
    </div>
  );
}

/** Beside the default model on a first visit: names a clearly stronger one, if one fits this device. */
export function Stronger({ state: { library, offer } }: { state: State }) {
  const better = library?.catalog.find(({ model }) => model === library.recommended);
  const isDefault = offer?.model === library?.catalog[0].model && offer?.hub === library?.hub;
  if (!better?.stronger || !isDefault || library?.stored.length) return null;
  return (
    <div class="model-stronger">
      <p class="muted">{t.stronger(better.title)}</p>
      <button type="button" class="button small" onClick={() => choose({ model: better.model })}>
        {t.useInstead(better.title, bytes(better.size))}
      </button>
    </div>
  );
}
