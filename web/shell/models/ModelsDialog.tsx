import { useState } from "preact/hooks";
import { ServerSection } from "../server";
import { busy } from "../state";
import { Dialog } from "../ui/Dialog";
import { Icon } from "../ui/Icon";
import { Catalog } from "./Catalog";
import { Failure } from "./Failure";
import { AnotherModel, RunSettings } from "./ModelForms";
import { StoredModels } from "./ModelLists";
import { update, updateWaiting } from "./offline";
import { change, closeDialog, state } from "./state";
import { t } from "./texts";

export function ModelsDialog() {
  const now = state.value;
  const { library, error } = now;
  const close = () => {
    closeDialog("models");
    if (state.value.error?.command === "delete_model") change({ error: undefined });
  };
  return (
    <Dialog title={t.models} onClose={close}>
      <div class="model-dialog">
        <UpdateNotice working={Boolean(now.job)} />
        {error?.command === "delete_model" && <Failure error={error} />}
        {!library && <p class="muted">{t.starting}</p>}
        {library && library.stored.length > 0 && <StoredModels state={now} library={library} />}
        {library && <Catalog state={now} library={library} />}
        <AnotherModel state={now} />
        <RunSettings state={now} />
        <ServerSection onOpen={close} />
        <div class="row">
          <button type="button" class="button quiet" onClick={() => change({ dialog: "diagnostics" })}>
            <Icon name="chip" />
            {t.diagnostics}
          </button>
        </div>
      </div>
    </Dialog>
  );
}

function UpdateNotice({ working }: { working: boolean }) {
  const [refused, setRefused] = useState(false);
  const blocked = busy.value || working;
  if (!updateWaiting.value) return null;
  return (
    <div class="notice model-warnings" role="status">
      <p>
        {t.updateReady} {blocked ? t.updateLater : refused && t.otherTabs}
      </p>
      <button
        type="button"
        class="button small"
        disabled={blocked}
        onClick={async () => setRefused(!(await update()))}
      >
        {t.update}
      </button>
    </div>
  );
}
