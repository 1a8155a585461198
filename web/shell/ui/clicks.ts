/**
 * A click often puts another button under the pointer: Send after Stop, Pause after Load, a confirmation after Delete.
 * So the second click of a double click presses nothing, unless its button is marked `data-repeats`.
 */
export function ignoreDoubleClicks(): void {
  const onClick = (event: MouseEvent) => {
    if (event.detail < 2 || !(event.target as Element).closest("button:not([data-repeats])")) return;
    event.preventDefault();
    event.stopPropagation();
  };
  addEventListener("click", onClick, { capture: true });
}
