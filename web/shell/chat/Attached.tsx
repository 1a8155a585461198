/** Attached files, in a draft and in a message. */

import { signal } from "@preact/signals";
import { useState } from "preact/hooks";
import type { Attachment } from "../../generated/protocol";
import type { Draft } from "../drafts/draft";
import { Icon, IconButton } from "../ui/Icon";
import { documents, readings } from "./attachments";
import { focusComposer } from "./focus";
import { t } from "./strings";

const loaded = signal<Awaited<ReturnType<typeof documents>> | null>(null);

/** The parts of the page that show documents, once they have come. */
export function documentViews() {
  if (!loaded.value) {
    documents().then((module) => {
      loaded.value = module;
    }, console.error);
  }
  return loaded.value;
}

export function DraftFiles({ draft }: { draft: Draft }) {
  const attachments = draft.attachments.value;
  const [reading, ...waiting] = readings.value.filter((each) => each.draft === draft);
  if (!attachments.length && !reading) return null;

  function detach(file: Attachment) {
    draft.change({ attachments: attachments.filter((other) => other !== file) });
    focusComposer();
  }

  return (
    <div class="row attached">
      {reading && (
        <span class="chip">
          <progress
            aria-label={t.readingFile(reading.name)}
            value={reading.progress?.done}
            max={reading.progress?.total}
          />
          <span>{reading.name}</span>
          {waiting.length > 0 && <small>+{waiting.length}</small>}
          <IconButton
            icon="close"
            label={t.cancelReading}
            onClick={() =>
              documents()
                .then(({ cancel }) => cancel(draft))
                .then(focusComposer)
            }
          />
        </span>
      )}
      {attachments.map((file) => (
        <span key={file} class="chip">
          <Icon name="file" />
          <span>{file.name}</span>
          {file.pages && <small>{t.pages(file.pages, file.scanned)}</small>}
          <IconButton icon="close" label={t.detach(file.name)} onClick={() => detach(file)} />
        </span>
      ))}
    </div>
  );
}

/** A table opens as its profile, and so does the text that a message holds itself. */
export function SentFile({ file: { name, text, document, pages, scanned } }: { file: Attachment }) {
  const [open, setOpen] = useState(false);
  const Viewer = open && documentViews()?.Viewer;
  const label = (about: string | 0 | undefined) => (
    <>
      <Icon name="file" />
      <span>{name}</span>
      {about && <small>{about}</small>}
    </>
  );
  if (document && !text) {
    return (
      <>
        <button type="button" class="chip" aria-haspopup="dialog" onClick={() => setOpen(true)}>
          {label(pages && t.pages(pages, scanned))}
        </button>
        {Viewer && <Viewer id={document} name={name} onClose={() => setOpen(false)} />}
      </>
    );
  }
  return (
    <details class="attachment">
      <summary class="chip">
        {label(document ? t.profile : t.lines(text.trimEnd().split("\n").length))}
      </summary>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so a keyboard must reach it */}
      <pre tabIndex={0}>{text}</pre>
    </details>
  );
}
