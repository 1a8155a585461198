import { useEffect } from "preact/hooks";
import { measureDraft } from "../actions";
import { useCell, usePart } from "../cell";
import { busy } from "../connection";
import type { Draft } from "../drafts";
import { state } from "../state";
import { t } from "./strings";

const PAUSE_MS = 250;

/** How much of the model's context the next prompt would fill, the draft included. */
export function ContextMeter({ draft, ready }: { draft: Draft; ready: boolean }) {
  const usage = usePart(state, (now) => now.usage);
  const head = usePart(state, (now) => now.snapshot?.head);
  const settings = usePart(state, (now) => now.newSettings);
  // Counting would take time from a running reply.
  const idle = !useCell(busy);
  useEffect(() => {
    if (!ready || !idle) return;
    const timer = setTimeout(measureDraft, PAUSE_MS);
    return () => clearTimeout(timer);
  }, [draft, head, settings, ready, idle]);

  if (!ready || !usage?.context) return null;
  const { tokens, context } = usage;
  return (
    <span class="context" title={t.context}>
      <meter aria-label={t.context} max={context} value={tokens} high={0.8 * context} optimum={0} />
      {t.contextUse(tokens, context)}
    </span>
  );
}
