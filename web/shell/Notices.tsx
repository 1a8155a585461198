/** What concerns no one message: a deletion to undo, an import's outcome, a failure. */

import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { ChatSkipped } from "../generated/protocol";
import { exportChats, restoreChat } from "./actions";
import { focusComposer } from "./chat/focus";
import { send } from "./connection";
import { FailureText } from "./FailureText";
import { goTo } from "./navigation";
import { activity, listing } from "./state";
import { t } from "./strings";
import { dismissToasts, type Toast, toasts } from "./toasts";
import { IconButton } from "./ui/Icon";
import { COMMAND_KEY } from "./ui/keys";

const MOST_NAMED = 50;

/** Nothing for a toast that stays until it is dismissed. */
function shownMs(toast: Toast): number | undefined {
  if (toast.kind === "deleted") return 20_000;
  if (toast.kind === "imported" && !toast.outcome.skipped?.length && !toast.tookDefault) return 5000;
}

export function Toasts() {
  useUndoKey();
  return (
    <div class="toasts" role="status">
      {toasts.value.map((toast) => (
        <ToastView key={toast.key} toast={toast} />
      ))}
    </div>
  );
}

/** Ctrl+Z undoes the newest deletion, unless it is pressed in a box that was typed in since. */
function useUndoKey(): void {
  const newest = toasts.value.find((toast) => toast.kind === "deleted");
  useLayoutEffect(() => {
    if (!newest) return;
    const typedIn = new Set<EventTarget | null>();
    const listening = new AbortController();
    const onKeyDown = (event: KeyboardEvent) => {
      const undoes = (event.ctrlKey || event.metaKey) && !event.shiftKey && event.key.toLowerCase() === "z";
      if (!undoes || typedIn.has(event.target) || document.querySelector("dialog[open]")) return;
      event.preventDefault();
      restoreChat(newest.chat);
    };
    addEventListener("input", ({ target }) => typedIn.add(target), { signal: listening.signal });
    addEventListener("keydown", onKeyDown, { signal: listening.signal });
    return () => listening.abort();
  }, [newest]);
}

function ToastView({ toast }: { toast: Toast }) {
  const element = useRef<HTMLDivElement>(null);
  const [held, setHeld] = useState(false);
  const dismiss = () => {
    if (element.current?.querySelector(":focus-visible")) focusComposer();
    dismissToasts((each) => each === toast);
  };
  useEffect(() => {
    if (held || !shownMs(toast)) return;
    const timer = setTimeout(dismiss, shownMs(toast));
    return () => clearTimeout(timer);
  }, [held]);
  useLayoutEffect(() => {
    if (toast.kind === "deleted" && toast.byKeyboard) element.current?.querySelector("button")?.focus();
  }, []);
  const [hold, release] = [() => setHeld(true), () => setHeld(false)];
  return (
    <div
      ref={element}
      class={`toast ${toast.kind}`}
      onPointerEnter={hold}
      onPointerLeave={release}
      onFocusIn={hold}
      onFocusOut={release}
    >
      <ToastText toast={toast} dismiss={dismiss} />
      <IconButton icon="close" label={t.dismiss} onClick={dismiss} />
    </div>
  );
}

function ToastText({ toast, dismiss }: { toast: Toast; dismiss: () => void }) {
  switch (toast.kind) {
    case "importing":
      return <p>{t.importing}</p>;
    case "imported":
      return (
        <div>
          <p>
            {t.imported(toast.outcome.added, toast.outcome.known)}
            {toast.presets > 0 && t.importedPresets(toast.presets)}
            {toast.tookDefault && t.importedDefault}
          </p>
          <Skipped chats={toast.outcome.skipped ?? []} />
        </div>
      );
    case "exported":
      return (
        <div>
          <p>{t.exportedRest}</p>
          <Skipped chats={toast.skipped} />
        </div>
      );
    case "deleted":
      return (
        <>
          <p>{t.deleted(toast.title)}</p>
          <button
            type="button"
            class="button small"
            title={`${COMMAND_KEY}Z`}
            aria-keyshortcuts="Control+Z Meta+Z"
            onClick={() => restoreChat(toast.chat)}
          >
            {t.undo}
          </button>
        </>
      );
    case "unsent":
      return (
        <div role="alert">
          <strong>{t.unsent}</strong>
          <FailureText failure={toast.failure} />
          <button
            type="button"
            class="button small"
            onClick={() => {
              dismiss();
              goTo(toast.chat);
            }}
          >
            {t.showChat}
          </button>
        </div>
      );
    case "failed":
      return (
        <div role="alert">
          {toast.command === "chat_import" && <strong>{t.notImported}</strong>}
          <FailureText failure={toast.failure} />
        </div>
      );
  }
}

function Skipped({ chats }: { chats: ChatSkipped[] }) {
  return (
    <>
      {chats.slice(0, MOST_NAMED).map(({ title, failure }) => (
        <div class="skipped">
          <strong>{t.leftOut(title)}</strong>
          <FailureText failure={failure} />
        </div>
      ))}
      {chats.length > MOST_NAMED && <p>{t.moreLeftOut(chats.length - MOST_NAMED)}</p>}
    </>
  );
}

export function UnsavedNotice() {
  const { unsaved, failure } = activity.value;
  if (!failure) return null;
  return (
    <div class="notice danger unsaved" role="alert">
      <strong>{t.unsaved}</strong>
      <FailureText failure={failure} />
      <div class="row">
        <button type="button" class="button small" onClick={() => send({ type: "chat_flush" })}>
          {t.saveAgain}
        </button>
        {unsaved.map((chat) => (
          <button key={chat} type="button" class="button small" onClick={() => exportChats("json", chat)}>
            {t.exportIt(listing.value?.chats.find((entry) => entry.id === chat)?.title ?? "…")}
          </button>
        ))}
      </div>
    </div>
  );
}
