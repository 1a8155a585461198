import "./run.css";
import { createContext } from "preact";
import { useContext, useEffect, useRef, useState } from "preact/hooks";
import type { CodeRun } from "../../generated/protocol";
import { TellModel } from "../chat/TellModel";
import { send } from "../connection";
import { chatInView, snapshot } from "../state";
import { Icon } from "../ui/Icon";
import { Offer } from "./Offer";
import { lacking } from "./packages";
import { active, FIGURE, type Run, start, TIME_LIMIT_S } from "./sandbox";
import { t } from "./strings";

/** The id of the message whose answer the blocks are in, and the runs that it keeps. */
export const RunsOf = createContext<number | null>(null);
export const KeptRuns = createContext<CodeRun[] | undefined>(undefined);

export const isPython = (language: string): boolean => /^(?:py|python|sympy)3?$/i.test(language);

/** The latest run of `code`, else the kept one, and what starts or stops one. A run ends when its block changes or goes. */
export function useRun(code: string): [Run | null, () => void] {
  const [run, setRun] = useState<Run | null>(null);
  const [message, kept] = [useContext(RunsOf), useContext(KeptRuns)];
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
    if (active(run)) return;
    const chat = chatInView.value;
    const attachments = snapshot.value?.steps.flatMap((step) => step.message.attachments ?? []) ?? [];
    stop.current = start(code, attachments, (next) => {
      setRun(next);
      const { state } = next;
      if (state === "starting" || state === "running" || state === "unstarted") return;
      // A run that was stopped before it said anything leaves the last output as it is.
      if (chat === null || message === null || (state === "stopped" && !next.output)) return;
      send({ type: "chat_keep_run", data: { chat, message, run: { ...next, state, code } } });
    });
  }
  return [run ?? kept?.find((each) => each.code === code) ?? null, toggle];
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

export function RunResult({ run, onAgain }: { run: Run; onAgain: () => void }) {
  const { state, output, cut, error } = run;
  const figures = run.figures.filter((figure) => FIGURE.test(figure));
  const lacked = lacking(error);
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
      {figures.map((figure, at) => (
        <img key={at} src={figure} alt={t.figure(at + 1)} />
      ))}
      <div class="run-foot">
        {active(run) && <span class="pulse" />}
        <span role="status">
          {cut && `${t.cut} `}
          {state === "finished" && !output && !figures.length ? t.silent : t.states(TIME_LIMIT_S)[state]}
        </span>
        {lacked && <Offer key={lacked} name={lacked} onStored={onAgain} />}
        {state === "failed" && !lacked && <TellModel label={t.fix} text={t.request(fenced(error))} />}
      </div>
    </div>
  );
}

function fenced(text: string): string {
  const fence = "`".repeat(Math.max(2, ...(text.match(/`+/g) ?? []).map((run) => run.length)) + 1);
  return [fence, text, fence].join("\n");
}
