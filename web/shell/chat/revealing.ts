import { useEffect, useRef, useState } from "preact/hooks";
import type { ChatStep } from "../../generated/protocol";

/** About what can be typeset and laid out without the page being felt to stall. */
const CHARACTERS_PER_FRAME = 4000;

/** The place of the first step to draw. A long chat is drawn from its end backwards, some each frame. */
export function useRevealing(steps: ChatStep[]): number {
  const first = useRef<number | null>(null);
  const [, redraw] = useState({});
  if (steps.length) first.current ??= reach(steps, steps.length);
  // A shorter branch may have taken the place of the one being drawn.
  if (first.current) first.current = Math.min(first.current, reach(steps, steps.length));
  useEffect(() => {
    if (!first.current) return;
    first.current = reach(steps, first.current);
    redraw({});
  }, [first.current]);
  return first.current ?? 0;
}

function reach(steps: ChatStep[], from: number): number {
  let at = from;
  // Even an empty message has buttons to draw.
  for (let size = 0; at > 0 && size < CHARACTERS_PER_FRAME; )
    size += 200 + steps[--at].message.content.length;
  return at;
}
