import "katex/dist/katex.min.css";
import katex from "katex";

/** Draws `tex` into `element`. Returns false if it is no valid formula. */
export function typeset(tex: string, element: HTMLElement, displayMode: boolean): boolean {
  try {
    katex.render(tex, element, { displayMode, strict: "ignore", trust: false, maxSize: 20 });
    return true;
  } catch {
    return false;
  }
}
