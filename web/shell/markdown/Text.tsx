import { useLayoutEffect, useRef } from "preact/hooks";

/** Text that changes only from the first differing character. Replacing all of it would drop a selection. */
export function Text({ text }: { text: string }) {
  const span = useRef<HTMLSpanElement>(null);
  useLayoutEffect(() => {
    const node = span.current?.firstChild as globalThis.Text | null;
    if (!node) return span.current?.append(text);
    const old = node.data;
    let same = text.startsWith(old) ? old.length : 0;
    while (same < old.length && old[same] === text[same]) same++;
    node.replaceData(same, old.length - same, text.slice(same));
  }, [text]);
  return <span ref={span} />;
}
