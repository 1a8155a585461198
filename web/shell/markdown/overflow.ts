/** What is wider than the page scrolls sideways. A phone shows no scroll bar, so the cut edge fades instead. */

function mark(element: Element): void {
  const hidden = element.scrollWidth - element.clientWidth;
  const [start, end] = [Math.abs(element.scrollLeft) > 1, hidden - Math.abs(element.scrollLeft) > 1];
  const backwards = hidden > 0 && element.matches(":dir(rtl)");
  element.toggleAttribute("data-more-left", backwards ? end : start);
  element.toggleAttribute("data-more-right", backwards ? start : end);
  // A keyboard must reach what scrolls, and need not stop at the rest.
  if (hidden > 0) element.setAttribute("tabindex", "0");
  else element.removeAttribute("tabindex");
}

const resizes = new ResizeObserver((entries) => {
  for (const { target } of entries) mark(target);
});

/** Call this again when the content has changed. Gives the function that ends it. */
export function signOverflow(element: HTMLElement): () => void {
  element.onscroll = () => mark(element);
  resizes.unobserve(element);
  resizes.observe(element);
  return () => resizes.unobserve(element);
}
