import type { RefObject } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { ChatStep } from "../../generated/protocol";

/** About what can be typeset and laid out without the page being felt to stall. */
const CHARACTERS_PER_FRAME = 4000;
/** So many messages are drawn unasked, and opening a longer chat costs no more. */
const UNASKED = 200;
/** Earlier ones are drawn when the reader comes this near the top. */
const NEAR_TOP_PX = 2000;

/**
 * The place of the first step to draw. A chat is drawn from its end backwards, some each frame, as far as the
 * reader scrolls. The browser's Find and printing need all of it.
 */
export function useRevealing(steps: ChatStep[], scroller: RefObject<HTMLElement | null>): number {
  const [, redraw] = useState({});
  const view = useRef({
    steps,
    first: null as number | null,
    whole: false,
    fromEnd: null as number | null,
  }).current;
  view.steps = steps;
  // A shorter branch may have taken the place of the one being drawn.
  if (steps.length) view.first = Math.min(view.first ?? steps.length, reach(steps, steps.length));

  function reveal(first: number) {
    const { scrollHeight, scrollTop } = scroller.current as HTMLElement;
    Object.assign(view, { first, fromEnd: scrollHeight - scrollTop });
    redraw({});
  }

  function revealIfWanted() {
    if (!view.first) return;
    const nearTop = (scroller.current as HTMLElement).scrollTop < NEAR_TOP_PX;
    if (view.whole || nearTop || view.steps.length - view.first < UNASKED)
      reveal(reach(view.steps, view.first));
  }

  useEffect(revealIfWanted, [view.first]);

  // Browsers keep the reader's place when content is added above it, but not at the very top, and not all do.
  useLayoutEffect(() => {
    if (view.fromEnd === null) return;
    const element = scroller.current as HTMLElement;
    const top = element.scrollHeight - view.fromEnd;
    if (Math.abs(element.scrollTop - top) > 1) element.scrollTop = top;
    view.fromEnd = null;
  }, [view.first]);

  useEffect(() => {
    const listening = new AbortController();
    const options = { passive: true, signal: listening.signal };
    const onFind = ({ key, ctrlKey, metaKey }: KeyboardEvent) => {
      if (key !== "F3" && !(key === "f" && (ctrlKey || metaKey))) return;
      view.whole = true;
      revealIfWanted();
    };
    scroller.current?.addEventListener("scroll", revealIfWanted, options);
    addEventListener("keydown", onFind, options);
    addEventListener("beforeprint", () => view.first && reveal(0), options);
    return () => listening.abort();
  }, []);

  return view.first ?? 0;
}

function reach(steps: ChatStep[], from: number): number {
  let at = from;
  // Even an empty message has buttons to draw.
  for (let size = 0; at > 0 && size < CHARACTERS_PER_FRAME; )
    size += 200 + steps[--at].message.content.length;
  return at;
}
