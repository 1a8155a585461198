export function focusComposer(): void {
  document.getElementById("composer")?.focus({ preventScroll: true });
}

/** Does nothing on a touch screen, where it would raise the keyboard over the chat. */
export function offerComposer(): void {
  if (matchMedia("(hover: hover)").matches) focusComposer();
}
