import { send } from "../connection";
import { Icon } from "../ui/Icon";
import type { StepProps } from "./step";
import { t } from "./strings";

/** Steps between the branches that part at this message. */
export function Versions({ chat, step: { message, versions }, readOnly }: StepProps) {
  if (versions.length < 2) return null;
  const at = versions.indexOf(message.id);
  const arrow = (icon: "left" | "right", label: string, target: number | undefined) => (
    // Not `disabled`, which would drop the keyboard's focus at the first or last version.
    <button
      type="button"
      class="icon-button"
      data-repeats
      aria-label={label}
      title={label}
      aria-disabled={readOnly || !target}
      onClick={() => !readOnly && target && send({ type: "chat_select", data: { chat, message: target } })}
    >
      <Icon name={icon} />
    </button>
  );
  return (
    <span class="versions">
      {arrow("left", t.previous, versions[at - 1])}
      {at + 1} / {versions.length}
      {arrow("right", t.next, versions[at + 1])}
    </span>
  );
}
