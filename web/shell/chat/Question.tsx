import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { ChatMessage } from "../../generated/protocol";
import { sendEdit } from "../actions";
import { CopyButton } from "../ui/CopyButton";
import { GrowingBox } from "../ui/GrowingBox";
import { Icon, IconButton } from "../ui/Icon";
import { focusComposer } from "./Composer";
import { t } from "./strings";
import type { StepProps } from "./Transcript";
import { Versions } from "./Versions";

/** What the user wrote, shown exactly as typed. */
export function Question(props: StepProps) {
  const { message } = props.step;
  const article = useRef<HTMLElement>(null);
  const [edited, setEdited] = useState<number | null>(null);
  const [cancelled, setCancelled] = useState(false);
  // An edit that is taken puts its new version here, and that ends the editing. A refused one stays open.
  const editing = edited === message.id;
  useLayoutEffect(() => {
    if (edited !== null && !editing) {
      setEdited(null);
      focusComposer();
    }
    if (cancelled) {
      setCancelled(false);
      article.current?.querySelector<HTMLElement>(".actions > :last-child")?.focus();
    }
  }, [editing]);

  function cancel() {
    setEdited(null);
    setCancelled(true);
  }

  return (
    <article ref={article} class={`message ${message.role}`} aria-label={t.speakers[message.role]}>
      {message.attachments?.map(({ name, text }) => (
        <details class="attachment">
          <summary class="chip">
            <Icon name="file" />
            <span>{name}</span>
            <small>{t.lines(text.trimEnd().split("\n").length)}</small>
          </summary>
          {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so a keyboard must reach it */}
          <pre tabIndex={0}>{text}</pre>
        </details>
      ))}
      {editing ? (
        <Editor message={message} canAsk={props.canAsk} onCancel={cancel} />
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
                onClick={() => setEdited(message.id)}
              />
            )}
          </div>
        </>
      )}
    </article>
  );
}

function Editor({
  message,
  canAsk,
  onCancel,
}: {
  message: ChatMessage;
  canAsk: boolean;
  onCancel: () => void;
}) {
  const box = useRef<HTMLTextAreaElement>(null);
  const [text, setText] = useState(message.content);
  useLayoutEffect(() => {
    box.current?.focus();
    box.current?.setSelectionRange(text.length, text.length);
  }, []);
  const submit = () => canAsk && sendEdit(message.id, text, message.attachments ?? []);
  return (
    <div class="editor">
      <GrowingBox
        box={box}
        label={t.editing}
        value={text}
        onInput={setText}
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
