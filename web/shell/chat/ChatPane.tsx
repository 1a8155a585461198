import "./chat.css";
import "./composer.css";
import { useLayoutEffect } from "preact/hooks";
import { draftOf } from "../drafts/draft";
import { sendDraft } from "../drafts/sending";
import { ModelGate, modelReady } from "../models";
import { chatInView } from "../state";
import { Icon } from "../ui/Icon";
import { Announcer } from "./Announcer";
import { Composer } from "./Composer";
import { focusComposer, offerComposer } from "./focus";
import { t } from "./strings";
import { Transcript } from "./Transcript";

export function ChatPane() {
  const chat = chatInView.value;
  useLayoutEffect(() => {
    if (!document.activeElement?.closest("dialog, input, .menu, .toasts")) offerComposer();
  }, [chat]);
  // The button that loaded the model has gone, and taken the focus with it.
  useLayoutEffect(() => {
    if (
      modelReady.value &&
      document.activeElement?.matches("body, main, .model-gate, .model-gate *") &&
      getSelection()?.type !== "Range"
    )
      offerComposer();
  }, [modelReady.value]);
  return (
    <>
      {chat === null ? <Welcome /> : <Transcript key={chat} chat={chat} />}
      <Composer chat={chat} />
      <Announcer />
    </>
  );
}

function Welcome() {
  return (
    <div class="scroller">
      <div class="column welcome">
        <div>
          <h1 class="display">{t.greeting}</h1>
          <p class="promise">
            <Icon name="check" /> <strong>{t.promise}</strong> {t.promiseDetail}
          </p>
        </div>
        <ModelGate />
        <div class="examples">
          {t.examples.map(([kind, prompt]) => (
            <button key={kind} type="button" onClick={() => tryExample(prompt)}>
              <strong>{kind}</strong> <span>{prompt}</span>
            </button>
          ))}
          <button type="button" onClick={() => document.getElementById("file-picker")?.click()}>
            <strong>{t.ownFiles[0]}</strong> <span>{t.ownFiles[1]}</span>
          </button>
        </div>
      </div>
    </div>
  );
}

/** Sends the example if it can. It never takes the place of the user's own words. */
function tryExample(prompt: string): void {
  const draft = draftOf(null);
  const { text, attachments } = draft.message;
  const own = text.trim() && !t.examples.some(([, example]) => example === text);
  draft.change({ text: own ? `${text}\n${prompt}` : prompt });
  if (modelReady.value && !own && !attachments.length) sendDraft();
  focusComposer();
}
