import { useLayoutEffect, useRef } from "preact/hooks";
import type { Span } from "./formulas";

/** From this many characters of TeX, a formula in a line may be wider than a phone. */
const LONG = 40;

// Asked for at once, but not waited for: the page paints first, and Python starts later than this arrives.
let typesetter: typeof import("./typeset") | undefined;
const loading = import("./typeset").then(
  (loaded) => {
    typesetter = loaded;
  },
  () => {},
);

// A keyboard must reach a formula that scrolls, and need not stop at the others.
const overflow = new ResizeObserver((entries) => {
  for (const { target } of entries) {
    if (target.scrollWidth > target.clientWidth) target.setAttribute("tabindex", "0");
    else target.removeAttribute("tabindex");
  }
});

/** A formula that cannot be typeset is shown as it was written. */
export function Formula({ span: { kind, source, tex } }: { span: Span }) {
  const holder = useRef<HTMLSpanElement>(null);
  const look = kind === "display" ? "apart" : tex.length >= LONG ? "long" : "";
  useLayoutEffect(() => {
    const element = holder.current as HTMLElement;
    const draw = () => {
      if (!typesetter?.typeset(tex, element, kind === "display")) element.textContent = source;
    };
    draw();
    if (!typesetter) loading.then(draw);
    if (look) overflow.observe(element);
    return () => overflow.unobserve(element);
  }, [kind, source, tex]);
  return <span ref={holder} class={`formula ${look}`} dir="ltr" data-source={source} />;
}
