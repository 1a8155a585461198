import type { RefObject } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { cancels, submits } from "./keys";

interface Props {
  box: RefObject<HTMLTextAreaElement | null>;
  id?: string;
  label: string;
  placeholder?: string;
  disabled?: boolean;
  value: string;
  onInput: (value: string) => void;
  onSubmit: () => void;
  onCancel: () => void;
}

const SIZES_ITSELF = CSS.supports("field-sizing", "content");

/** A text box as tall as its text. Enter submits, and Shift+Enter makes a line. */
export function GrowingBox({
  box,
  id,
  label,
  placeholder,
  disabled,
  value,
  onInput,
  onSubmit,
  onCancel,
}: Props) {
  useLayoutEffect(() => {
    if (SIZES_ITSELF || !box.current) return;
    box.current.style.height = "auto";
    box.current.style.height = `${box.current.scrollHeight}px`;
  }, [value]);
  return (
    <textarea
      ref={box}
      id={id}
      class="growing-box"
      rows={1}
      dir="auto"
      enterkeyhint="send"
      aria-label={label}
      placeholder={placeholder}
      disabled={disabled}
      value={value}
      onInput={(event) => onInput(event.currentTarget.value)}
      onKeyDown={(event) => {
        if (cancels(event)) onCancel();
        if (!submits(event)) return;
        event.preventDefault();
        // A key that is still down from pressing a button must not go on to send.
        if (!event.repeat) onSubmit();
      }}
    />
  );
}
