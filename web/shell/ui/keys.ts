/** An input method is using this key. Safari ends the composition first, and leaves only the code 229. */
export function composing(event: KeyboardEvent): boolean {
  return event.isComposing || event.keyCode === 229;
}

/** Enter, unless Shift makes it a line break or it confirms an input method's word. */
export function submits(event: KeyboardEvent): boolean {
  return event.key === "Enter" && !event.shiftKey && !composing(event);
}

export function cancels(event: KeyboardEvent): boolean {
  return event.key === "Escape" && !composing(event);
}

/** How a shortcut's name begins on this system. */
export const COMMAND_KEY = /Mac|iPhone|iPad/.test(navigator.platform) ? "⌘" : "Ctrl+";
