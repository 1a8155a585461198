import { useLayoutEffect, useRef } from "preact/hooks";
import { draftOf } from "../drafts/draft";
import { sendEdit } from "../drafts/sending";
import { CopyButton } from "../ui/CopyButton";
import { GrowingBox } from "../ui/GrowingBox";
import { IconButton } from "../ui/Icon";
import { SentFiles } from "./Attached";
import { focusComposer } from "./focus";
import type { StepProps } from "./step";
import { t } from "./strings";
import { Versions } from "./Versions";

/** What the user wrote, shown exactly as typed. */
export function Question(props: StepProps) {
  const { message } = props.step;
  const draft = draftOf(props.chat);
  const article = useRef<HTMLElement>(null);
  const editing = draft.edits.value[message.id] !== undefined;
  // Only a press moves the focus: an edit that is shown again after a reload does not.
  const pressed = useRef(false);
  useLayoutEffect(() => {
    if (!pressed.current) return;
    pressed.current = false;
    const target = article.current?.querySelector<HTMLElement>("textarea, .actions > :last-child");
    target?.focus();
    if (target instanceof HTMLTextAreaElement) target.selectionStart = target.value.length;
  }, [editing]);

  function edit(text?: string) {
    pressed.current = true;
    draft.edit(message.id, text);
  }

  return (
    <article ref={article} class={`message ${message.role}`} aria-label={t.speakers[message.role]}>
      {message.attachments && <SentFiles files={message.attachments} />}
      {editing ? (
        <Editor {...props} onCancel={() => edit()} />
      ) : (
        <>
          {message.content && (
            <p class="bubble" dir="auto">
              {message.content}
            </p>
          )}
          <div class="actions">
            <Versions {...props} />
            <CopyButton text={message.content} />
            {message.role === "user" && (
              <IconButton
                icon="edit"
                label={t.edit}
                disabled={props.readOnly}
                onClick={() => edit(message.content)}
              />
            )}
          </div>
        </>
      )}
    </article>
  );
}

function Editor({ chat, step: { message }, canAsk, onCancel }: StepProps & { onCancel: () => void }) {
  const box = useRef<HTMLTextAreaElement>(null);
  const draft = draftOf(chat);
  const submit = () => canAsk && sendEdit(chat, message.id, message.attachments ?? [], focusComposer);
  // The new version replaces this editor before the worker has answered the request. Keys typed then need a box too.
  useLayoutEffect(
    () => () => {
      if (draft.asking.peek() && box.current?.closest(".editor")?.contains(document.activeElement))
        focusComposer();
    },
    [],
  );
  return (
    <div class="editor">
      <GrowingBox
        box={box}
        label={t.editing}
        value={draft.edits.value[message.id] ?? ""}
        onInput={(text) => draft.edit(message.id, text)}
        onSubmit={submit}
        onCancel={onCancel}
      />
      <div class="row end">
        <button type="button" class="button quiet small" onClick={onCancel}>
          {t.cancel}
        </button>
        <button type="button" class="button primary small" disabled={!canAsk} onClick={submit}>
          {t.save}
        </button>
      </div>
    </div>
  );
}
