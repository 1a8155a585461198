// Draws a reply with the page's own component, whole or as it grows.
import { render } from "preact";
import type { ReplySlip } from "../../web/generated/protocol";
import { Markdown } from "../../web/shell/markdown/Markdown";

// The component fetches the typesetter by itself, and shows formulas as they were written until that has come.
await import("../../web/shell/markdown/typeset");
await new Promise((resolve) => setTimeout(resolve));

export class Reply {
  readonly #holder = document.createElement("div");

  constructor(
    public text = "",
    open = false,
  ) {
    this.draw(open);
  }

  get prose() {
    return this.#holder.firstElementChild as HTMLElement;
  }

  draw(open: boolean, slips: ReplySlip[] = []) {
    render(<Markdown text={this.text} open={open} slips={slips} />, this.#holder);
    return this;
  }

  add(more: string) {
    this.text += more;
    return this.draw(true);
  }

  all(selector: string) {
    return [...this.prose.querySelectorAll(selector)];
  }

  /** The text of a copy, after `changes` were made to what each selector finds. Buttons are left out. */
  textAfter(changes: Record<string, (element: Element) => void>) {
    const copy = this.prose.cloneNode(true) as HTMLElement;
    for (const [selector, change] of Object.entries({ ...changes, "button, [hidden]": remove }))
      for (const element of copy.querySelectorAll(selector)) change(element);
    return copy.textContent;
  }

  /** The characters on the screen, list numbers included, and without what only a screen reader gets. */
  shown() {
    return this.textAfter({
      ".katex-mathml": remove,
      "ol > li": (item) => item.prepend(`${(item as HTMLLIElement).value} `),
    });
  }
}

export const remove = (element: Element) => element.remove();

/** The letters and digits of `written` that `shown` has too few of. */
export function missing(written: string, shown: string) {
  const counts = new Map<string, number>();
  for (const [text, sign] of [
    [written, 1],
    [shown, -1],
  ] as const)
    for (const [letter] of text.replace(/\\(?:frac|sqrt|text|boxed)/g, "").matchAll(/[\p{L}\p{N}]/gu))
      counts.set(letter, (counts.get(letter) ?? 0) + sign);
  return [...counts].filter(([, count]) => count > 0);
}
