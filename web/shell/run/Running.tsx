import "./run.css";
import { useEffect, useRef, useState } from "preact/hooks";
import { TellModel } from "../chat/TellModel";
import { Icon } from "../ui/Icon";
import { active, type Run, start, TIME_LIMIT_S } from "./sandbox";
import { t } from "./strings";

export const isPython = (language: string): boolean => /^(?:py|python|sympy)3?$/i.test(language);

/** The latest run of `code`, and what starts or stops one. A run ends when its block changes or goes. */
export function useRun(code: string): [Run | null, () => void] {
  const [run, setRun] = useState<Run | null>(null);
  const stop = useRef<() => void>(null);
  useEffect(
    () => () => {
      stop.current?.();
      setRun(null);
    },
    [code],
  );
  function toggle() {
    stop.current?.();
    if (!active(run)) stop.current = start(code, setRun);
  }
  return [run, toggle];
}

/** One button for both, so that the keyboard keeps its place. */
export function RunButton({ run, onClick }: { run: Run | null; onClick: () => void }) {
  const going = active(run);
  return (
    <button
      type="button"
      class="button quiet small"
      aria-label={going ? t.stopCode : undefined}
      title={going ? undefined : t.hint}
      onClick={onClick}
    >
      <Icon name={going ? "stop" : "play"} />
      {going ? t.stop : t.run}
    </button>
  );
}

export function RunResult({ run }: { run: Run }) {
  const { state, output, cut, error } = run;
  return (
    <div class={`run ${state}`}>
      {[output, error].map(
        (text, at) =>
          text && (
            // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so a keyboard must reach it
            <pre key={at} class={at ? "run-error" : "run-output"} tabIndex={0}>
              <samp>{text}</samp>
            </pre>
          ),
      )}
      <div class="run-foot">
        {active(run) && <span class="pulse" />}
        <span role="status">
          {cut && `${t.cut} `}
          {state === "finished" && !output ? t.silent : t.states(TIME_LIMIT_S)[state]}
        </span>
        {state === "failed" && <TellModel label={t.fix} text={t.request(fenced(error))} />}
      </div>
    </div>
  );
}

function fenced(text: string): string {
  const fence = "`".repeat(Math.max(2, ...(text.match(/`+/g) ?? []).map((run) => run.length)) + 1);
  return [fence, text, fence].join("\n");
}
