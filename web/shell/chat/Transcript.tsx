import { Fragment } from "preact";
import { useLayoutEffect, useMemo } from "preact/hooks";
import { askForReply, canAsk } from "../drafts/sending";
import { ModelGate } from "../models";
import { elsewhere, firstKept, snapshot, unfinished } from "../state";
import { IconButton } from "../ui/Icon";
import { useFollowing } from "./following";
import { Question } from "./Question";
import { Reply } from "./Reply";
import { useRevealing } from "./revealing";
import type { StepProps } from "./step";
import { t } from "./strings";

export function Transcript({ chat }: { chat: string }) {
  const { scroller, away, jump } = useFollowing();
  const steps = snapshot.value?.steps ?? [];
  const first = useRevealing(steps, scroller);
  const tail = steps.at(-1)?.message;
  const readOnly = elsewhere.value;

  const started = unfinished(tail) && !readOnly && tail?.id;
  useLayoutEffect(() => {
    if (started) jump();
  }, [started]);

  const line = <p class="left-out">{t.leftOut}</p>;
  return (
    <div class="transcript">
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so a keyboard must reach it */}
      <section ref={scroller} class="scroller" aria-label={t.transcript} tabIndex={0}>
        <div class="column">
          {!snapshot.value?.head && <p class="muted absent">{snapshot.value ? t.missing : t.opening}</p>}
          {steps.map(
            (step, at) =>
              at >= first && (
                // Keyed by place, so that stepping between versions leaves the keyboard on its button.
                <Fragment key={at}>
                  {step.message.id === firstKept.value && line}
                  <Step
                    chat={chat}
                    step={step}
                    last={at === steps.length - 1}
                    readOnly={readOnly}
                    canAsk={canAsk.value}
                    away={away && unfinished(step.message)}
                  />
                </Fragment>
              ),
          )}
          {firstKept.value === 0 && line}
          {tail?.role === "user" && (
            <button
              type="button"
              class="button small get-reply"
              disabled={!canAsk.value}
              onClick={() => askForReply("chat_regenerate", chat, tail.id)}
            >
              {t.getReply}
            </button>
          )}
          <Gate />
        </div>
      </section>
      {away && (
        <div class="jump">
          <IconButton
            icon="down"
            label={t.jump}
            onClick={() => {
              jump();
              scroller.current?.focus();
            }}
          />
        </div>
      )}
    </div>
  );
}

function Step(props: StepProps) {
  const View = props.step.message.role === "assistant" ? Reply : Question;
  return useMemo(() => <View {...props} />, Object.values(props));
}

/** Apart, so that no delta draws it again. */
function Gate() {
  return useMemo(
    () => (
      <div class="gate">
        <ModelGate />
      </div>
    ),
    [],
  );
}
