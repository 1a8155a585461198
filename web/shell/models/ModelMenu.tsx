import { useCell, usePart } from "../cell";
import { ServerBadge, useServer } from "../server";
import { Icon } from "../ui/Icon";
import { Diagnostics } from "./Diagnostics";
import { ModelsDialog } from "./ModelsDialog";
import { siteStored, updateWaiting } from "./offline";
import { change, refreshLibrary, state } from "./state";
import { t } from "./texts";
import { titleOf } from "./words";

export function ModelMenu() {
  const title = usePart(state, ({ ready, library }) => ready && titleOf(ready.model, library));
  const server = useServer();
  const dialog = usePart(state, (now) => now.dialog);
  const modelStored = usePart(state, ({ ready, library }) =>
    library?.stored.some(({ id, complete }) => complete && id === ready?.id),
  );
  const offline = useCell(siteStored) && modelStored;
  const update = useCell(updateWaiting);
  const open = () => {
    refreshLibrary();
    change({ dialog: "models" });
  };
  return (
    <div class="model-menu">
      <button type="button" class="button quiet" aria-haspopup="dialog" onClick={open}>
        <span class="visually-hidden">{t.models}: </span>
        <span class="model-name">{server?.model ?? title ?? t.noModel}</span>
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
    </div>
  );
}
