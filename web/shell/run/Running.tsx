import "./run.css";
import { createContext } from "preact";
import { useContext, useEffect, useRef, useState } from "preact/hooks";
import type { ChatMessage } from "../../generated/protocol";
import { TellModel } from "../chat/TellModel";
import { send } from "../connection";
import { chatInView, snapshot } from "../state";
import { Icon } from "../ui/Icon";
import { calls, stopCall } from "./calls";
import { Offer } from "./Offer";
import { lacking } from "./packages";
import { active, FIGURE, type Run, start, TIME_LIMIT_S } from "./sandbox";
import { t } from "./strings";

/** The message whose answer the blocks are in. */
export const RunsOf = createContext<Pick<ChatMessage, "id" | "runs" | "calls"> | null>(null);

export const isPython = (language: string): boolean => /^(?:py|python|sympy)3?$/i.test(language);

/** The model's call that a block is, if it is one. Its fence alone proves nothing, as the model could write that. */
export function useCall(code: string, info: string) {
  const message = useContext(RunsOf);
  const number = Number(/^python call (\d)$/.exec(info)?.[1]);
  const kept = message?.calls?.[number - 1]?.run;
  if (!message || kept?.code !== code) return null;
  const pending =
    number === message.calls?.length
      ? calls.value.find((each) => each.chat === chatInView.value && each.message === message.id)
      : undefined;
  return { label: t.called(number), run: pending?.run ?? kept, ticket: pending?.ticket };
}

/** The latest run of `code`, else the kept one, and what starts or stops one. A run ends when its block changes or goes. */
export function useRun(code: string, call: ReturnType<typeof useCall>): [Run | null, () => void] {
  const [run, setRun] = useState<Run | null>(null);
  const { id: message = null, runs: kept } = useContext(RunsOf) ?? {};
  const stop = useRef<() => void>(null);
  useEffect(
    () => () => {
      stop.current?.();
      setRun(null);
    },
    [code],
  );
  function toggle() {
    if (call?.ticket) return stopCall(call.ticket);
    stop.current?.();
    if (active(run)) return;
    const chat = chatInView.value;
    const attachments = snapshot.value?.steps.flatMap((step) => step.message.attachments ?? []) ?? [];
    stop.current = start({ code, attachments, echo: call !== null }, (next) => {
      setRun(next);
      const { state } = next;
      if (state === "starting" || state === "running" || state === "unstarted") return;
      // A run that was stopped before it said anything leaves the last output as it is.
      if (chat === null || message === null || (state === "stopped" && !next.output)) return;
      send({ type: "chat_keep_run", data: { chat, message, run: { ...next, state, code } } });
    });
  }
  const own = call?.ticket ? undefined : (run ?? kept?.find((each) => each.code === code));
  return [own ?? call?.run ?? null, toggle];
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

export function RunResult({ run, called, onAgain }: { run: Run; called: boolean; onAgain: () => void }) {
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
        {state === "failed" && !lacked && !called && (
          <TellModel label={t.fix} text={t.request(fenced(error))} />
        )}
      </div>
    </div>
  );
}

function fenced(text: string): string {
  const fence = "`".repeat(Math.max(2, ...(text.match(/`+/g) ?? []).map((run) => run.length)) + 1);
  return [fence, text, fence].join("\n");
}
