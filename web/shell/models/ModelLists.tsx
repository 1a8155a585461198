import { useState } from "preact/hooks";
import type { Models, StoredModel } from "../../generated/protocol";
import { Icon } from "../ui/Icon";
import { Waiting } from "../Waiting";
import { choose, keepModel, remove } from "./actions";
import { current, results, showBenchmark, withUnit } from "./benchmark";
import { PickAgain } from "./Picker";
import { choiceOfStored, type State } from "./state";
import { t } from "./texts";
import { bytes, hostOf, ownerOf, titleOf } from "./words";

interface Props {
  state: State;
  library: Models;
}

export function StoredModels({ state, library }: Props) {
  const used = library.stored.reduce((sum, model) => sum + model.size, 0);
  return (
    <section>
      <div class="model-heading">
        <h3>{t.inBrowser}</h3>
        <span class="muted">{t.space(bytes(used))}</span>
      </div>
      <ul class="model-list">
        {library.stored.map((model) => (
          <StoredRow
            key={model.id}
            model={model}
            title={titleOf(model.model, library)}
            inUse={model.id === state.ready?.id}
            deleting={state.deleting.includes(model.id)}
          />
        ))}
      </ul>
    </section>
  );
}

interface RowProps {
  model: StoredModel;
  title: string;
  inUse: boolean;
  deleting: boolean;
}

function StoredRow({ model, title, inUse, deleting }: RowProps) {
  const [asking, setAsking] = useState(false);
  const { id, hub, dtype, complete } = model;
  const size = complete ? bytes(model.size) : t.of(bytes(model.loaded), bytes(model.total));
  const verb = complete ? t.use : t.resume;
  const keeps = asking || deleting;
  const speed = results.value[id]?.figures.find(({ unit }) => unit === "tokens/s");
  const progress = current.value?.id === id ? current.value.progress : undefined;

  function action() {
    if (asking || deleting) {
      return (
        <button type="button" class="button small danger" disabled={deleting} onClick={() => remove(id)}>
          {t.really(bytes(model.size))}
        </button>
      );
    }
    if (inUse) return <span class="badge">{t.inUse}</span>;
    if (hub === "folder" && !complete)
      return <PickAgain look="small" model={model.model} file={model.file} />;
    return (
      <button
        type="button"
        class="button small"
        aria-label={`${verb} ${title}`}
        onClick={() => choose(choiceOfStored(model), { download: !complete })}
      >
        {verb}
      </button>
    );
  }

  return (
    <li>
      <div class="model-label">
        <strong>{title}</strong>
        <small>
          {[ownerOf(model.model), size, dtype, hostOf(hub) ?? t.folder].filter(Boolean).join(" · ")}
        </small>
        {(inUse || speed) && (
          <button type="button" class="model-speed" aria-haspopup="dialog" onClick={() => showBenchmark(id)}>
            {t.benchmark}
            {progress === undefined ? speed && `: ${withUnit(speed)}` : `: ${Math.round(100 * progress)}%`}
          </button>
        )}
      </div>
      {action()}
      <button
        type="button"
        class={keeps ? "button small" : "icon-button"}
        aria-label={`${keeps ? t.keep : t.remove} ${title}`}
        onClick={() => {
          if (deleting) keepModel(id);
          setAsking(!keeps);
        }}
      >
        {keeps ? t.keep : <Icon name="trash" />}
      </button>
      {deleting && inUse && <Waiting what={t.deletedAfter(title)} />}
    </li>
  );
}
