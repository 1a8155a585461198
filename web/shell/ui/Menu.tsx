import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Icon, type IconName } from "./Icon";

export interface MenuItem {
  icon: IconName;
  label: string;
  act: () => void;
}

interface Props {
  icon: IconName;
  label: string;
  describedBy?: string;
  items: MenuItem[];
}

const GAP = 4;

/** A button that opens a list of actions. Arrows move through it; Escape or leaving it closes it. */
export function Menu({ icon, label, describedBy, items }: Props) {
  const [open, setOpen] = useState(false);
  const button = useRef<HTMLButtonElement>(null);
  const list = useRef<HTMLDivElement>(null);

  useLayoutEffect(() => {
    if (!list.current || !button.current) return;
    const { style } = list.current;
    list.current.showPopover();
    const from = button.current.getBoundingClientRect();
    const { width, height } = list.current.getBoundingClientRect();
    style.left = `${Math.max(GAP, from.right - width)}px`;
    style.top = `${from.bottom + GAP + height > innerHeight ? from.top - GAP - height : from.bottom + GAP}px`;
    list.current.querySelector("button")?.focus();
  }, [open]);

  function close() {
    button.current?.focus();
    setOpen(false);
  }

  function onKeyDown(event: KeyboardEvent) {
    const buttons = [...(list.current?.children ?? [])] as HTMLElement[];
    const at = buttons.indexOf(event.target as HTMLElement);
    const next = { ArrowDown: (at + 1) % buttons.length, ArrowUp: at - 1, Home: 0, End: -1 }[event.key];
    if (next !== undefined) buttons.at(next)?.focus();
    else if (event.key === "Escape" || event.key === "Tab") close();
    else return;
    event.preventDefault();
    event.stopPropagation();
  }

  function onFocusOut({ relatedTarget }: FocusEvent) {
    if (relatedTarget !== button.current && !list.current?.contains(relatedTarget as Node)) setOpen(false);
  }

  return (
    <>
      <button
        ref={button}
        type="button"
        class="icon-button"
        aria-label={label}
        title={label}
        aria-describedby={describedBy}
        aria-haspopup="menu"
        aria-expanded={open}
        onClick={() => setOpen(!open)}
      >
        <Icon name={icon} />
      </button>
      {open && (
        // Safari gives a clicked button no focus; the list takes it instead, and so stays open.
        <div
          ref={list}
          class="menu"
          role="menu"
          aria-label={label}
          popover="manual"
          tabIndex={-1}
          onKeyDown={onKeyDown}
          onFocusOut={onFocusOut}
        >
          {items.map((item) => (
            <button
              key={item.label}
              type="button"
              role="menuitem"
              onClick={() => {
                close();
                item.act();
              }}
            >
              <Icon name={item.icon} />
              {item.label}
            </button>
          ))}
        </div>
      )}
    </>
  );
}
