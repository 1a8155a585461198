import { useLayoutEffect, useRef, useState } from "preact/hooks";

const NEAR_PX = 120;
/** After the reader's own move, the stream waits this long before it may pull the view again. */
const YIELD_MS = 300;

/** Keeps a scroller at its end as its content grows, for as long as the reader is near that end. */
export function useFollowing() {
  const scroller = useRef<HTMLElement>(null);
  const [away, setAway] = useState(false);
  const reader = useRef({ following: true, pressing: false, movedAt: -YIELD_MS, top: 0 }).current;

  function jump() {
    const element = scroller.current as HTMLElement;
    element.scrollTop = element.scrollHeight;
    Object.assign(reader, { following: true, movedAt: -YIELD_MS, top: element.scrollTop });
    setAway(false);
  }

  useLayoutEffect(() => {
    const element = scroller.current as HTMLElement;
    const near = () => element.scrollHeight - element.scrollTop - element.clientHeight <= NEAR_PX;
    const judge = () => {
      reader.following = near();
      setAway(!reader.following);
    };
    const moved = () => {
      reader.movedAt = performance.now();
    };
    // Growth alone leaves the end too, so only a move upwards counts as leaving.
    const notePosition = () => {
      if (element.scrollTop < reader.top || near()) judge();
      reader.top = element.scrollTop;
    };
    const observer = new ResizeObserver(() => {
      notePosition();
      const yielding = reader.pressing || performance.now() - reader.movedAt < YIELD_MS;
      if (reader.following && !yielding) jump();
      else judge();
    });
    observer.observe(element);
    observer.observe(element.firstElementChild as Element);

    const listening = new AbortController();
    const options = { passive: true, signal: listening.signal };
    const press = (pressing: boolean) => () => Object.assign(reader, { pressing });
    element.addEventListener("scroll", notePosition, options);
    element.addEventListener("wheel", (event) => event.deltaY < 0 && moved(), options);
    element.addEventListener("touchmove", moved, options);
    element.addEventListener("keydown", (event) => /Up$|Home/.test(event.key) && moved(), options);
    element.addEventListener(
      "click",
      (event) => (event.target as Element).closest("summary") && moved(),
      options,
    );
    element.addEventListener("pointerdown", (event) => event.button === 0 && press(true)(), options);
    addEventListener("pointerup", press(false), options);
    addEventListener("pointercancel", press(false), options);
    return () => {
      observer.disconnect();
      listening.abort();
    };
  }, []);

  return { scroller, away, jump };
}
