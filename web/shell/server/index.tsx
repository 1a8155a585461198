/** A server as the page's engine: the offer, and the labels that show while one is in use. */

import "./server.css";
import { Icon } from "../ui/Icon";
import { ServerDialog } from "./ServerDialog";
import type { Server } from "./saved";
import { hostOf, leave, showDialog, state } from "./state";
import { t } from "./texts";

export function useServer(): Server | undefined {
  return state.value.server;
}

/** What an empty list of chats says in place of its promise that they stay here. */
export function useChatsNote(): string | undefined {
  const server = useServer();
  return server && t.chats(hostOf(server));
}

export function ServerButton({ onClick }: { onClick?: () => void }) {
  const open = () => {
    onClick?.();
    showDialog(true);
  };
  return (
    <button type="button" class="button" aria-haspopup="dialog" onClick={open}>
      <Icon name="globe" />
      {t.offer}
    </button>
  );
}

/** For the models dialog, which `onOpen` closes. */
export function ServerSection({ onOpen }: { onOpen: () => void }) {
  const server = useServer();
  return (
    <section>
      <h3>{t.heading}</h3>
      <small>{server ? t.inUse(hostOf(server)) : t.hint}</small>
      <div class="row">
        <ServerButton onClick={onOpen} />
      </div>
    </section>
  );
}

/** For the header. It also holds the dialog. */
export function ServerBadge() {
  const { server, dialog } = state.value;
  return (
    <>
      {server && (
        <span class="badge warning" title={t.inUse(hostOf(server))}>
          <Icon name="globe" />
          <span class="server-badge">{t.badge}</span>
        </span>
      )}
      {dialog && <ServerDialog />}
    </>
  );
}

/** Stands above the message box for as long as what is typed there leaves the tab. */
export function ServerNotice() {
  const { server, leaving } = state.value;
  if (!server) return null;
  return (
    <div class="notice server-notice">
      <Icon name="globe" />
      <p role="status">{(leaving ? t.leaving : server.locked ? t.locked : t.inUse)(hostOf(server))}</p>
      {!leaving && (
        <div class="row">
          <button
            type="button"
            class={`button small ${server.locked ? "primary" : "quiet"}`}
            onClick={() => showDialog(true)}
          >
            {server.locked ? t.unlock : t.change}
          </button>
          <button type="button" class="button small quiet" onClick={leave}>
            {t.leave}
          </button>
        </div>
      )}
    </div>
  );
}
