import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { ChatMessage } from "../../generated/protocol";
import { slipsIn } from "../checks/Slip";
import { Markdown } from "../markdown/Markdown";
import { Icon } from "../ui/Icon";
import { t } from "./strings";

/** Open until the answer begins. It then folds, unless the reader is in it or has opened it. */
export function Thinking({ message, away }: { message: ChatMessage; away: boolean }) {
  const { reasoning = "", content, stats } = message;
  const answered = content !== "";
  const live = message.state === "running" && !answered;
  const panel = useRef<HTMLDetailsElement>(null);
  const touched = useRef(false);
  const [open, setOpen] = useState(!answered);
  useLayoutEffect(() => {
    const selection = getSelection();
    const selected = selection?.isCollapsed === false && panel.current?.contains(selection.anchorNode);
    if (answered && !touched.current && !away && !selected) setOpen(false);
  }, [answered]);
  return (
    <details ref={panel} class="thinking" open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
      {/* biome-ignore lint/a11y/noStaticElementInteractions: a summary is a button */}
      <summary onClick={() => Object.assign(touched, { current: true })}>
        {live && <span class="pulse" />}
        {live ? t.thinkingFor(stats?.thinkingSeconds ?? 0) : t.thought(stats?.thinkingSeconds)}
        <Icon name="expand" />
      </summary>
      {/* Folded, it is not typeset; the plain text is there for the browser's Find. */}
      <div class="thought">
        {open ? <Markdown text={reasoning} open={live} slips={slipsIn(message, "thinking")} /> : reasoning}
      </div>
    </details>
  );
}
