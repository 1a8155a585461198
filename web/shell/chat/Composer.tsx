import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { sendDraft } from "../actions";
import { useCell, usePart } from "../cell";
import { send } from "../connection";
import { changeDraft, type Draft, draftOf } from "../drafts";
import { FailureText } from "../FailureText";
import { useModelReady } from "../models";
import { ServerNotice } from "../server";
import { dispatch, type State, state, writing } from "../state";
import { GrowingBox } from "../ui/GrowingBox";
import { Icon, IconButton } from "../ui/Icon";
import { attach } from "./attachments";
import { ContextMeter } from "./ContextMeter";
import { t } from "./strings";

export function focusComposer(): void {
  document.getElementById("composer")?.focus({ preventScroll: true });
}

const blank = (draft: Draft) => !draft.text.trim() && !draft.attachments.length;

function thinking(now: State): boolean {
  const message = now.snapshot?.steps.at(-1)?.message;
  return writing(now) && message?.state === "running" && Boolean(message.reasoning) && !message.content;
}

export function Composer({ chat }: { chat: string | null }) {
  const box = useRef<HTMLTextAreaElement>(null);
  const picker = useRef<HTMLInputElement>(null);
  const draft = useCell(draftOf(chat));
  const ready = useModelReady();
  const busy = usePart(state, writing);
  const inThought = usePart(state, thinking);
  const elsewhere = usePart(state, (now) => now.snapshot?.elsewhere === true);
  const failure = usePart(state, (now) => now.refusal ?? now.usage?.failure);
  const [problems, setProblems] = useState<string[]>([]);
  // A draft that was submitted too early goes as soon as it can, unless it is changed first.
  const [submitted, setSubmitted] = useState<Draft | null>(null);
  const waiting = submitted === draft;
  const canSend = ready && !busy && !elsewhere;

  useLayoutEffect(() => {
    setProblems([]);
    setSubmitted(null);
  }, [chat]);
  useLayoutEffect(() => {
    if (!waiting || !canSend) return;
    setSubmitted(null);
    sendDraft();
  }, [waiting, canSend]);
  useLayoutEffect(() => {
    if (state.value.refusal) dispatch({ status: "set", change: { refusal: null } });
  }, [draft]);
  useFileDrop(take);

  async function take(files: File[]) {
    setProblems(await attach(chat, files));
  }

  function submit() {
    setProblems([]);
    const now = draftOf(chat).value;
    if (!blank(now) && !elsewhere) setSubmitted(now);
    focusComposer();
  }

  function steer(type: "chat_stop" | "chat_answer_now") {
    if (chat !== null && busy) send({ type, data: { chat } });
    if (matchMedia("(hover: hover)").matches) focusComposer();
  }

  return (
    <div class="column composer-area">
      <ServerNotice />
      <div role="status">
        {elsewhere && <p class="notice">{t.elsewhere}</p>}
        {waiting && !canSend && <p class="notice">{ready ? t.waitsForReply : t.waitsForModel}</p>}
      </div>
      {(failure || problems.length > 0) && (
        <div class="notice warning" role="alert">
          {failure && <FailureText failure={failure} />}
          {problems.map((problem) => (
            <p key={problem}>{problem}</p>
          ))}
        </div>
      )}
      <div class="composer">
        <Attached chat={chat} draft={draft} />
        <GrowingBox
          box={box}
          id="composer"
          label={t.message}
          placeholder={t.placeholder}
          value={draft.text}
          onInput={(text) => changeDraft(chat, { text })}
          onSubmit={submit}
          onCancel={() => (waiting ? setSubmitted(null) : steer("chat_stop"))}
        />
        <div class="composer-tools">
          <IconButton icon="attach" label={t.attach} onClick={() => picker.current?.click()} />
          <input
            ref={picker}
            type="file"
            multiple
            hidden
            onChange={({ currentTarget }) => {
              take([...(currentTarget.files ?? [])]);
              currentTarget.value = "";
            }}
          />
          <ContextMeter draft={draft} ready={ready} />
          <span class="spacer" />
          {inThought && (
            <button type="button" class="button small" onClick={() => steer("chat_answer_now")}>
              {t.answerNow}
            </button>
          )}
          {busy ? (
            // The second half of a double click on Send lands here.
            <button
              key="stop"
              type="button"
              class="go"
              aria-label={t.stop}
              title={t.stop}
              onClick={(event) => event.detail < 2 && steer("chat_stop")}
            >
              <Icon name="stop" />
            </button>
          ) : (
            <button
              key="send"
              type="button"
              class={blank(draft) ? "go empty" : "go"}
              aria-label={t.send}
              title={t.send}
              disabled={!canSend}
              onClick={submit}
            >
              <Icon name="up" />
            </button>
          )}
        </div>
      </div>
    </div>
  );
}

function Attached({ chat, draft: { attachments } }: { chat: string | null; draft: Draft }) {
  if (!attachments.length) return null;
  return (
    <div class="row">
      {attachments.map((file) => (
        <span class="chip">
          <Icon name="file" />
          <span>{file.name}</span>
          <IconButton
            icon="close"
            label={t.detach(file.name)}
            onClick={() => {
              changeDraft(chat, { attachments: attachments.filter((other) => other !== file) });
              focusComposer();
            }}
          />
        </span>
      ))}
    </div>
  );
}

/** Takes files dropped anywhere on the page. The browser would leave the page for them, and cut a reply. */
function useFileDrop(take: (files: File[]) => void): void {
  useEffect(() => {
    const listening = new AbortController();
    const onDrag = (event: DragEvent) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      if (event.type === "drop") take([...event.dataTransfer.files]);
    };
    addEventListener("dragover", onDrag, { signal: listening.signal });
    addEventListener("drop", onDrag, { signal: listening.signal });
    return () => listening.abort();
  }, [take]);
}
