import "./chat.css";
import "./composer.css";
import { useLayoutEffect } from "preact/hooks";
import { sendDraft } from "../actions";
import { usePart } from "../cell";
import { changeDraft, draftOf } from "../drafts";
import { ModelGate, useModelReady } from "../models";
import { state } from "../state";
import { Announcer } from "./Announcer";
import { Composer, focusComposer } from "./Composer";
import { t } from "./strings";
import { Transcript } from "./Transcript";

export function ChatPane() {
  const chat = usePart(state, (now) => now.chat);
  useLayoutEffect(() => {
    // On a touch screen this would raise the keyboard over the chat.
    if (matchMedia("(hover: hover)").matches && !document.activeElement?.closest("dialog, input"))
      focusComposer();
  }, [chat]);
  return (
    <>
      {chat === null ? <Welcome /> : <Transcript key={chat} chat={chat} />}
      <Composer chat={chat} />
      <Announcer />
    </>
  );
}

function Welcome() {
  const ready = useModelReady();
  return (
    <div class="scroller">
      <div class="column welcome">
        <h1 class="display">{t.greeting}</h1>
        <ModelGate />
        <div class="examples">
          {t.examples.map(([kind, prompt]) => (
            <button key={kind} type="button" onClick={() => tryExample(prompt, ready)}>
              <strong>{kind}</strong> <span>{prompt}</span>
            </button>
          ))}
        </div>
      </div>
    </div>
  );
}

/** Sends the example if it can. It never takes the place of the user's own words. */
function tryExample(prompt: string, ready: boolean): void {
  const { text, attachments } = draftOf(null).value;
  const own = text.trim() && !t.examples.some(([, example]) => example === text);
  changeDraft(null, { text: own ? `${text}\n${prompt}` : prompt });
  if (ready && !own && !attachments.length) sendDraft();
  focusComposer();
}
