import { sendText } from "../actions";
import { usePart } from "../cell";
import { useModelReady } from "../models";
import { state, writing } from "../state";
import { Icon } from "../ui/Icon";
import { focusComposer } from "./Composer";

/** Sends `text` as the user's next message, and leaves the draft as it is. */
export function TellModel({ label, text }: { label: string; text: string }) {
  const busy = usePart(state, (now) => writing(now) || now.snapshot?.elsewhere);
  const ready = useModelReady();

  function tell() {
    sendText(text);
    // The button is disabled while the reply runs.
    if (matchMedia("(hover: hover)").matches) focusComposer();
  }

  return (
    <button type="button" class="button small" disabled={!ready || busy} onClick={tell}>
      <Icon name="up" />
      {label}
    </button>
  );
}
