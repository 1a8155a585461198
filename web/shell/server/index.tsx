/** A server as the page's engine: the offer, and the labels that show while one is in use. */

import "./server.css";
import { useEffect, useState } from "preact/hooks";
import { draftOf } from "../drafts/draft";
import { chatInView } from "../state";
import { Icon } from "../ui/Icon";
import { Waiting } from "../Waiting";
import { ServerDialog } from "./ServerDialog";
import type { Server } from "./saved";
import { server as chosen, dialog, hostOf, isThisComputer, leave, leaving, showDialog } from "./state";
import { t } from "./texts";

const whereTo = (server: Server) => (isThisComputer(server.url) ? t.inUseHere : t.inUse)(hostOf(server));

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
      <small>{server ? whereTo(server) : t.hint}</small>
      <div class="row">
        <ServerButton onClick={onOpen} />
      </div>
    </section>
  );
}

/** For the header. It also holds the dialog. */
export function ServerBadge() {
  const server = chosen.value;
  const here = server && isThisComputer(server.url);
  return (
    <>
      {server && (
        <span class={here ? "badge" : "badge warning"} title={whereTo(server)}>
          <Icon name={here ? "chip" : "globe"} />
          <span class="server-badge">{here ? t.thisComputer : t.badge}</span>
        </span>
      )}
      {dialog.value && <ServerDialog />}
    </>
  );
}

/** Stands above the message box for as long as what is typed there leaves the tab. */
export function ServerNotice({ correcting, files }: { correcting: boolean; files: boolean }) {
  const server = chosen.value;
  const attaching = draftOf(chatInView.value).attachments.value.length > 0;
  const [chosenOpen, setOpen] = useState<boolean>();
  if (!server) return null;
  const here = isThisComputer(server.url);
  const urgent = leaving.value ? t.leaving : server.locked && t.locked;
  // On a phone it folds to one line, once the chat has begun. Files bring a warning that must be read first.
  const open = Boolean(urgent) || (chosenOpen ?? (!here && (chatInView.value === null || attaching)));
  return (
    <div class={`notice server-notice ${here ? "here" : ""} ${open ? "" : "folded"}`}>
      <Icon name={here ? "chip" : "globe"} />
      <p role="status">
        {urgent ? urgent(hostOf(server)) : whereTo(server)}
        {files && t.passages}
        {correcting && t.noCorrection}
      </p>
      {!urgent && (
        <button
          type="button"
          class="icon-button server-fold"
          aria-label={t.fold}
          aria-expanded={open}
          onClick={() => setOpen(!open)}
        >
          <Icon name="expand" />
        </button>
      )}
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
