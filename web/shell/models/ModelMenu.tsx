import { ServerBadge } from "../server";
import { server } from "../server/state";
import { Icon } from "../ui/Icon";
import { refreshLibrary } from "./actions";
import { BenchmarkDialog } from "./BenchmarkDialog";
import { Diagnostics } from "./Diagnostics";
import { ModelsDialog } from "./ModelsDialog";
import { siteStored, updateWaiting } from "./offline";
import { change, state } from "./state";
import { t } from "./texts";
import { titleOf } from "./words";

export function ModelMenu() {
  const { ready, library, dialog, benchmarked } = state.value;
  const title = ready && titleOf(ready.model, library);
  const modelStored = library?.stored.some(({ id, complete }) => complete && id === ready?.id);
  const offline = siteStored.value && modelStored;
  const update = updateWaiting.value;
  const open = () => {
    void refreshLibrary();
    change({ dialog: "models" });
  };
  return (
    <div class="model-menu">
      <button type="button" class="button quiet" aria-haspopup="dialog" onClick={open}>
        <span class="visually-hidden">{t.models}: </span>
        <span class="model-name">{server.value?.model ?? title ?? t.noModel}</span>
        {update && <span class="model-dot" role="img" aria-label={t.updateReady} title={t.updateReady} />}
        <Icon name="expand" />
      </button>
      {offline && (
        <span class="badge" title={t.offline}>
          <Icon name="check" />
          <span class="model-offline">{t.offline}</span>
        </span>
      )}
      <ServerBadge />
      {dialog === "models" && <ModelsDialog />}
      {dialog === "diagnostics" && <Diagnostics />}
      {dialog === "benchmark" && benchmarked && <BenchmarkDialog id={benchmarked} />}
    </div>
  );
}
