import { useEffect } from "preact/hooks";
import { usePart } from "../cell";
import { dispatch, state } from "../state";
import { endingOf } from "./ReplyNotes";

/** Long enough for a screen reader to take the text, after which it would only be met twice. */
const KEPT_MS = 3000;

/** Speaks a reply once, when it ends. Nothing in the transcript is a live region. */
export function Announcer() {
  const finished = usePart(state, (now) => now.finished);
  useEffect(() => {
    if (!finished) return;
    const timer = setTimeout(() => dispatch({ status: "set", change: { finished: null } }), KEPT_MS);
    return () => clearTimeout(timer);
  }, [finished]);
  const words =
    finished &&
    (finished.failure?.text ?? endingOf(finished) ?? finished.content.replace(/\*\*|`|^#+ /gm, ""));
  return (
    <div class="visually-hidden announcer" aria-live="polite">
      {words}
    </div>
  );
}
