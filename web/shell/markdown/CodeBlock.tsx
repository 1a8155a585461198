import { useEffect, useRef, useState } from "preact/hooks";
import { isPython, RunButton, RunResults, useCall, useRun } from "../run/Running";
import { CopyButton } from "../ui/CopyButton";
import { Text } from "./Text";

/** Colouring more than this would hold up the page. */
const LONGEST_HIGHLIGHTED = 20_000;

interface Props {
  code: string;
  /** What follows the opening fence. Its first word names the language. */
  info: string;
  /** The fence is still being written. */
  open: boolean;
}

export function CodeBlock({ code, info, open: last }: Props) {
  const [language] = info.split(/\s/);
  const coloured = useRef<HTMLSpanElement>(null);
  const [colouredCode, setColouredCode] = useState<string | null>(null);
  const call = useCall(code, info);
  const open = last && !call;
  const [run, toggleRun] = useRun(code, call);
  useEffect(() => {
    if (open || !language || code.length > LONGEST_HIGHLIGHTED) return;
    import("./highlight").then(
      ({ highlight }) => {
        const fragment = highlight(code, language);
        if (!fragment) return;
        coloured.current?.replaceChildren(fragment);
        setColouredCode(code);
      },
      // Plain code is still code.
      () => {},
    );
  }, [code, language, open]);
  return (
    <div class="code" dir="ltr">
      <div class="code-head">
        <span>{call?.label ?? info}</span>
        {!open && isPython(language) && <RunButton run={run ?? call?.run ?? null} onClick={toggleRun} />}
        <CopyButton text={code} worded />
      </div>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so a keyboard must reach it */}
      <pre tabIndex={0}>
        <code>
          <span ref={coloured} hidden={colouredCode !== code} />
          {colouredCode !== code && <Text text={code} />}
        </code>
      </pre>
      <RunResults call={call?.run} own={run} onAgain={toggleRun} />
    </div>
  );
}
