import type { ComponentChild } from "preact";
import { useState } from "preact/hooks";
import { strings } from "../language";

const t = strings(
  { more: (count: number) => `${count} more`, fewer: "Fewer" },
  { more: (count) => `另外 ${count} 项`, fewer: "收起" },
);

const SHOWN = 3;

interface Props<T> {
  items: T[];
  draw: (item: T) => ComponentChild;
  /** The order on screen, if it is not that of `items`, whose first ones stay in view. */
  order?: (one: T, other: T) => number;
}

/** The first few of many chips, and one that shows the rest. */
export function Fold<T>({ items, draw, order }: Props<T>) {
  const [open, setOpen] = useState(false);
  const folds = items.length > SHOWN + 1;
  const shown = folds && !open ? items.slice(0, SHOWN) : items;
  return (
    <>
      {(order ? shown.toSorted(order) : shown).map(draw)}
      {folds && (
        <button key="fold" type="button" class="chip" aria-expanded={open} onClick={() => setOpen(!open)}>
          {open ? t.fewer : t.more(items.length - SHOWN)}
        </button>
      )}
    </>
  );
}
