import { computed } from "@preact/signals";
import { useEffect, useRef, useState } from "preact/hooks";
import { EffortChoice } from "../attempts/EffortChoice";
import { send } from "../connection";
import { draftOf } from "../drafts/draft";
import { canAsk, filesInView, sendDraft } from "../drafts/sending";
import { unlessModel } from "../models/dropping";
import { missing, snapshot, writing } from "../state";
import { GrowingBox } from "../ui/GrowingBox";
import { Icon, IconButton } from "../ui/Icon";
import { DraftFiles, documentViews } from "./Attached";
import { attach } from "./attach";
import { ComposerNotices } from "./ComposerNotices";
import { ContextMeter } from "./ContextMeter";
import { focusComposer, offerComposer } from "./focus";
import { t } from "./strings";

const thinking = computed(() => {
  const message = snapshot.value?.steps.at(-1)?.message;
  return writing.value && message?.state === "running" && Boolean(message.reasoning) && !message.content;
});

const fileCount = computed(() => filesInView().length);

/** A phone or a tablet, whose file picker may not offer the camera. */
const HAS_CAMERA = matchMedia("(pointer: coarse)").matches;

export function Composer({ chat }: { chat: string | null }) {
  const box = useRef<HTMLTextAreaElement>(null);
  const picker = useRef<HTMLInputElement>(null);
  const camera = useRef<HTMLInputElement>(null);
  const draft = draftOf(chat);
  const [browsing, setBrowsing] = useState(false);
  const Library = browsing && documentViews()?.Library;
  const FolderTools = fileCount.value > 1 && documentViews()?.FolderTools;
  useFileDrop(unlessModel(take));

  async function take(files: File[], folders?: FileSystemEntry[]) {
    draft.fileProblems.value = [];
    const problems = await attach(draft, files, folders);
    draft.fileProblems.value = [...draft.fileProblems.value, ...problems];
  }

  function pick({ currentTarget }: { currentTarget: HTMLInputElement }) {
    take([...(currentTarget.files ?? [])]);
    currentTarget.value = "";
  }

  function submit() {
    draft.fileProblems.value = [];
    sendDraft();
    focusComposer();
  }

  function cancel() {
    if (draft.queued.value) draft.queued.value = null;
    else steer("chat_stop");
  }

  function steer(type: "chat_stop" | "chat_answer_now") {
    if (chat !== null && writing.value) send({ type, data: { chat } });
    offerComposer();
  }

  return (
    <div class="column composer-area">
      <ComposerNotices draft={draft} />
      {Library && <Library draft={draft} onFiles={take} onClose={() => setBrowsing(false)} />}
      {FolderTools && <FolderTools draft={draft} />}
      <div class="composer">
        <DraftFiles draft={draft} />
        <GrowingBox
          box={box}
          id="composer"
          label={t.message}
          placeholder={t.placeholder}
          value={draft.text.value}
          disabled={missing.value}
          onInput={(text) => draft.change({ text })}
          onSubmit={submit}
          onCancel={cancel}
        />
        <div class="composer-tools">
          <IconButton
            icon="attach"
            label={t.attach}
            disabled={missing.value}
            onClick={() => picker.current?.click()}
          />
          <input
            ref={picker}
            id="file-picker"
            type="file"
            multiple
            hidden
            aria-label={t.attachInput}
            onChange={pick}
          />
          {HAS_CAMERA && (
            <span class="camera">
              <IconButton
                icon="camera"
                label={t.camera}
                disabled={missing.value}
                onClick={() => camera.current?.click()}
              />
              <input ref={camera} type="file" accept="image/*" capture="environment" hidden onChange={pick} />
            </span>
          )}
          <IconButton
            icon="folder"
            label={t.library}
            disabled={missing.value}
            onClick={() => setBrowsing(true)}
          />
          {!thinking.value && <EffortChoice />}
          <ContextMeter draft={draft} />
          <span class="spacer" />
          {thinking.value && (
            <button type="button" class="button small" onClick={() => steer("chat_answer_now")}>
              {t.answerNow}
            </button>
          )}
          {writing.value ? (
            <button
              key="stop"
              type="button"
              class="go"
              aria-label={t.stop}
              title={t.stop}
              onClick={() => steer("chat_stop")}
            >
              <Icon name="stop" />
            </button>
          ) : (
            <button
              key="send"
              type="button"
              class={draft.blank.value ? "go empty" : "go"}
              aria-label={t.send}
              title={t.send}
              disabled={!canAsk.value}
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

/** Takes files that are pasted, or dropped anywhere on the page. The browser would leave the page for those. */
function useFileDrop(take: (files: File[], folders: FileSystemEntry[]) => void): void {
  useEffect(() => {
    const listening = new AbortController();
    const onDrag = (event: DragEvent) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      if (event.type !== "drop") return;
      const items = [...event.dataTransfer.items].map((item) => [item, item.webkitGetAsEntry()] as const);
      take(
        items.flatMap(([item, entry]) => (entry?.isDirectory ? [] : (item.getAsFile() ?? []))),
        items.flatMap(([, entry]) => (entry?.isDirectory ? entry : [])),
      );
    };
    const onPaste = (event: ClipboardEvent) => {
      const files = [...(event.clipboardData?.files ?? [])];
      // Office copies text together with a picture of it, and a file manager a file together with its name.
      const text = event.clipboardData?.getData("text/plain").trim();
      if (!files.length || (text && !files.some(({ name }) => text.includes(name)))) return;
      event.preventDefault();
      take(files, []);
    };
    addEventListener("paste", onPaste, { signal: listening.signal });
    addEventListener("dragover", onDrag, { signal: listening.signal });
    addEventListener("drop", onDrag, { signal: listening.signal });
    return () => listening.abort();
  }, [take]);
}
