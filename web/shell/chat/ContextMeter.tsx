import { useEffect } from "preact/hooks";
import type { Draft } from "../drafts/draft";
import { measureDraft, settingsInView } from "../drafts/sending";
import { modelReady } from "../models";
import { busy, head, usage } from "../state";
import { t } from "./strings";

const PAUSE_MS = 250;

/** How much of the model's context the next prompt would fill, the draft included. */
export function ContextMeter({ draft }: { draft: Draft }) {
  const ready = modelReady.value;
  // Counting would take time from a running reply.
  const idle = !busy.value;
  useEffect(() => {
    if (!ready || !idle) return;
    const timer = setTimeout(measureDraft, PAUSE_MS);
    return () => clearTimeout(timer);
  }, [draft, draft.text.value, draft.attachments.value, head.value, settingsInView.value, ready, idle]);

  if (!ready || !usage.value?.context) return null;
  const { tokens, context } = usage.value;
  return (
    <span class="context" title={t.context}>
      <meter aria-label={t.context} max={context} value={tokens} high={0.8 * context} optimum={0} />
      {t.contextUse(tokens, context)}
    </span>
  );
}
