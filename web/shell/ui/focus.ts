/** Where the focus goes when the control that had it is removed or disabled. The browser would drop it to the body. */

const PLACES = "li, section, article, form, dialog, nav, header, main";

/** It goes to the nearest part of the page that is still there, from which Tab goes on. That can start no action. */
export function keepFocusInPlace(): void {
  let path: HTMLElement[] = [];
  addEventListener("focusin", (event) => {
    path = event.composedPath().filter((each) => each instanceof HTMLElement);
  });
  // A click on bare text also leaves the focus on the body, and there it may stay.
  addEventListener("pointerdown", () => {
    path = [];
  });
  new MutationObserver(() => {
    const [last, ...around] = path;
    if (!last || (last.isConnected && !last.matches(":disabled"))) return;
    if (document.activeElement !== document.body && document.activeElement !== last) return;
    const place = around.find((each) => each.isConnected && each.matches(PLACES));
    path = [];
    place?.setAttribute("tabindex", "-1");
    place?.focus({ preventScroll: true });
  }).observe(document.body, { subtree: true, childList: true, attributeFilter: ["disabled"] });
}
