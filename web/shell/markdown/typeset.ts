import "katex/dist/katex.min.css";
import katex, { type TrustContext } from "katex";

/** All that needs trust is refused, but the two classes that mark wrong arithmetic. */
const trust = (use: TrustContext) => use.command === "\\htmlClass" && /^slip-(wrong|right)$/.test(use.class);

/** Draws `tex` into `element`. Returns false if it is no valid formula. */
export function typeset(tex: string, element: HTMLElement, displayMode: boolean): boolean {
  try {
    katex.render(tex, element, {
      displayMode,
      strict: "ignore",
      trust,
      errorColor: "var(--danger)",
      maxSize: 20,
    });
    return true;
  } catch {
    return false;
  }
}
