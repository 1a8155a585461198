import { canAsk, sendText } from "../drafts/sending";
import { Icon } from "../ui/Icon";
import { offerComposer } from "./focus";

/** Sends `text` as the user's next message, and leaves the draft as it is. */
export function TellModel({ label, text }: { label: string; text: string }) {
  function tell() {
    sendText(text);
    // The button is disabled while the reply runs.
    offerComposer();
  }

  return (
    <button type="button" class="button small" disabled={!canAsk.value} onClick={tell}>
      <Icon name="up" />
      {label}
    </button>
  );
}
