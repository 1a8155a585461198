/** A server as the page's engine: the offer, and the labels that show while one is in use. */

import "./server.css";
import { useEffect, useState } from "preact/hooks";
import { Icon } from "../ui/Icon";
import { Waiting } from "../Waiting";
import { ServerDialog } from "./ServerDialog";
import { server as chosen, dialog, hostOf, leave, leaving, showDialog } from "./state";
import { t } from "./texts";

/** What an empty list of chats says in place of its promise that they stay here. */
export function chatsNote(): string | undefined {
  return chosen.value && t.chats(hostOf(chosen.value));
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
  const server = chosen.value;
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
  const server = chosen.value;
  return (
    <>
      {server && (
        <span class="badge warning" title={t.inUse(hostOf(server))}>
          <Icon name="globe" />
          <span class="server-badge">{t.badge}</span>
        </span>
      )}
      {dialog.value && <ServerDialog />}
    </>
  );
}

/** Stands above the message box for as long as what is typed there leaves the tab. */
export function ServerNotice({ correcting, files }: { correcting: boolean; files: boolean }) {
  const server = chosen.value;
  if (!server) return null;
  return (
    <div class="notice server-notice">
      <Icon name="globe" />
      <p role="status">
        {(leaving.value ? t.leaving : server.locked ? t.locked : t.inUse)(hostOf(server))}
        {files && t.passages}
        {correcting && t.noCorrection}
      </p>
      {leaving.value ? (
        <Waiting />
      ) : (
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

const SILENCE_MS = 12_000;

/** For a running reply whose text has the length `written`. */
export function ServerSilence({ written }: { written: number }) {
  const server = chosen.value;
  const [silentAt, setSilentAt] = useState<number>();
  useEffect(() => {
    if (!server) return;
    const timer = setTimeout(setSilentAt, SILENCE_MS, written);
    return () => clearTimeout(timer);
  }, [written, server]);
  if (!server || silentAt !== written) return null;
  return (
    <p class="note warning" role="status">
      <Icon name="alert" />
      {t.silent(hostOf(server))}
    </p>
  );
}
