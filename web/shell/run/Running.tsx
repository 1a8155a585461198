import "./run.css";
import { createContext } from "preact";
import { useContext, useEffect, useRef, useState } from "preact/hooks";
import type { ChatMessage } from "../../generated/protocol";
import { TellModel } from "../chat/TellModel";
import { send } from "../connection";
import { storeLater } from "../models/offline";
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

/** The user's latest run of `code`, else the kept one, and what starts or stops one. A run ends when its block changes or goes. */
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
    storeLater();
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
  return [own ?? null, toggle];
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

interface ResultProps {
  run: Run;
  called: boolean;
  /** Tells two runs of one block apart. */
  label?: string;
  onAgain: () => void;
}

/** What the model was told of its call, and under that the user's own run. */
export function RunResults(props: { call?: Run; own: Run | null; onAgain: () => void }) {
  const { call, own, onAgain } = props;
  return (
    <>
      {call && <RunResult run={call} called label={own ? t.modelsRun : undefined} onAgain={onAgain} />}
      {own && <RunResult run={own} called={Boolean(call)} label={call && t.ownRun} onAgain={onAgain} />}
    </>
  );
}

function RunResult({ run, called, label, onAgain }: ResultProps) {
  const { state, output, cut, error } = run;
  const figures = run.figures.filter((figure) => FIGURE.test(figure));
  const isSilent = state === "finished" && !output && !figures.length;
  const lacked = lacking(error);
  // numpy comes with the site, but is stored for offline use only after the first reply.
  const lacksNumpy = /^ModuleNotFoundError: No module named 'numpy'/m.test(error);
  return (
    <div class={`run ${state}`}>
      {label && <p class="run-label">{label}</p>}
      {[output, !lacksNumpy && error].map(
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
          {lacksNumpy ? t.noNumpy : isSilent ? t.silent : t.states(TIME_LIMIT_S)[state]}
        </span>
        {lacked && <Offer key={lacked} name={lacked} onStored={onAgain} />}
        {state === "failed" && !lacked && !lacksNumpy && !called && (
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
