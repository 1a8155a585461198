/** What concerns no one message: a deletion to undo, an import's outcome, a failure. */

import { useEffect, useState } from "preact/hooks";
import { exportChats, restoreChat } from "./actions";
import { usePart } from "./cell";
import { send } from "./connection";
import { FailureText } from "./FailureText";
import { dispatch, state, type Toast } from "./state";
import { t } from "./strings";
import { IconButton } from "./ui/Icon";

const SHOWN_MS: Partial<Record<Toast["kind"], number>> = { deleted: 20_000, imported: 5000 };

const dismiss = () => dispatch({ status: "set", change: { toast: null } });

export function Toasts() {
  const toast = usePart(state, (now) => now.toast);
  return (
    <div class="toasts" role="status">
      {toast && <ToastView key={toast.kind} toast={toast} />}
    </div>
  );
}

function ToastView({ toast }: { toast: Toast }) {
  const [held, setHeld] = useState(false);
  useEffect(() => {
    if (held || !SHOWN_MS[toast.kind]) return;
    const timer = setTimeout(dismiss, SHOWN_MS[toast.kind]);
    return () => clearTimeout(timer);
  }, [toast, held]);
  const [hold, release] = [() => setHeld(true), () => setHeld(false)];
  return (
    <div
      class={`toast ${toast.kind}`}
      onPointerEnter={hold}
      onPointerLeave={release}
      onFocusIn={hold}
      onFocusOut={release}
    >
      {toast.kind === "importing" && <p>{t.importing}</p>}
      {toast.kind === "imported" && <p>{t.imported(toast.added, toast.known)}</p>}
      {toast.kind === "deleted" && (
        <>
          <p>{t.deleted(toast.title)}</p>
          <button type="button" class="button small" onClick={() => restoreChat(toast.chat)}>
            {t.undo}
          </button>
        </>
      )}
      {toast.kind === "failed" && (
        <div role="alert">
          {toast.command === "chat_import" && <strong>{t.notImported}</strong>}
          <FailureText failure={toast.failure} />
        </div>
      )}
      <IconButton icon="close" label={t.dismiss} onClick={dismiss} />
    </div>
  );
}

export function UnsavedNotice() {
  const { unsaved, failure } = usePart(state, (now) => now.activity);
  const listing = usePart(state, (now) => now.listing);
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
            {t.exportIt(listing?.chats.find((entry) => entry.id === chat)?.title ?? "…")}
          </button>
        ))}
      </div>
    </div>
  );
}
