import { useLayoutEffect, useRef } from "preact/hooks";
import type { Span } from "./formulas";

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
  useLayoutEffect(() => {
    const element = holder.current as HTMLElement;
    const draw = () => {
      if (!typesetter?.typeset(tex, element, kind === "display")) element.textContent = source;
    };
    draw();
    if (!typesetter) loading.then(draw);
  }, [kind, source, tex]);
  return <span ref={holder} class={`formula ${kind}`} />;
}
