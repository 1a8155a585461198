import { useLayoutEffect, useState } from "preact/hooks";

/** A value that lives outside the component tree and can be watched. */
export class Cell<T> {
  #value: T;
  #watchers = new Set<(value: T) => void>();

  constructor(value: T) {
    this.#value = value;
  }

  get value(): T {
    return this.#value;
  }

  set(value: T): void {
    if (Object.is(value, this.#value)) return;
    this.#value = value;
    for (const watcher of [...this.#watchers]) watcher(value);
  }

  /** Calls `watcher` after each change. Returns the function that ends this. */
  watch(watcher: (value: T) => void): () => void {
    this.#watchers.add(watcher);
    return () => this.#watchers.delete(watcher);
  }
}

/** A part of a cell's value. The component is redrawn only when that part changes. */
export function usePart<T, P>(cell: Cell<T>, pick: (value: T) => P): P {
  const [, redraw] = useState({});
  const part = pick(cell.value);
  useLayoutEffect(() => {
    const compare = () => {
      if (!Object.is(pick(cell.value), part)) redraw({});
    };
    compare();
    return cell.watch(compare);
  });
  return part;
}

export function useCell<T>(cell: Cell<T>): T {
  return usePart(cell, (value) => value);
}
