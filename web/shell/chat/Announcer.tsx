import { useEffect } from "preact/hooks";
import { translated } from "../errors/wording";
import { finished } from "../state";
import { endingOf } from "./ReplyNotes";

/** Long enough for a screen reader to take the text, after which it would only be met twice. */
const KEPT_MS = 3000;

/** Speaks a reply once, when it ends. Nothing in the transcript is a live region. */
export function Announcer() {
  const reply = finished.value;
  useEffect(() => {
    if (!reply) return;
    const timer = setTimeout(() => {
      finished.value = null;
    }, KEPT_MS);
    return () => clearTimeout(timer);
  }, [reply]);
  const failure = reply?.failure && (translated(reply.failure) ?? reply.failure.text);
  const words = reply && (failure ?? endingOf(reply) ?? reply.content.replace(/\*\*|`|^#+ /gm, ""));
  return (
    <div class="visually-hidden announcer" aria-live="polite">
      {words}
    </div>
  );
}
