import { useLayoutEffect, useRef } from "preact/hooks";
import type { Span } from "./formulas";
import { signOverflow } from "./overflow";

/** From this many characters of TeX, a formula in a line may be wider than a phone. */
const LONG = 40;
/** So may a shorter one that has no place to break, such as a long number. */
const UNBROKEN = /[\d,.]{24}/;

// Asked for at once, but not waited for: the page paints first, and Python starts later than this arrives.
let typesetter: typeof import("./typeset") | undefined;
const loading = import("./typeset").then(
  (loaded) => {
    typesetter = loaded;
  },
  () => {},
);

/** A formula that cannot be typeset is shown as it was written. */
export function Formula({ span: { kind, source, tex } }: { span: Span }) {
  const holder = useRef<HTMLSpanElement>(null);
  const look = kind === "display" ? "apart" : tex.length >= LONG || UNBROKEN.test(tex) ? "long" : "";
  useLayoutEffect(() => {
    const element = holder.current as HTMLElement;
    let end: (() => void) | undefined;
    const draw = () => {
      if (!typesetter?.typeset(tex, element, kind === "display")) element.textContent = source;
      if (look) end = signOverflow(element);
    };
    draw();
    if (!typesetter) loading.then(draw);
    return () => end?.();
  }, [kind, source, tex]);
  return <span ref={holder} class={`formula ${look}`} dir="ltr" data-source={source} />;
}
