/** Attached files, in a draft and in a message. */

import { signal } from "@preact/signals";
import { useState } from "preact/hooks";
import type { Attachment } from "../../generated/protocol";
import type { Draft } from "../drafts/draft";
import { Fold } from "../ui/Fold";
import { Icon, IconButton } from "../ui/Icon";
import { documents } from "./attach";
import { byName, readings, review, reviewing } from "./attachments";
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
  const [viewed, setViewed] = useState<Attachment | null>(null);
  const [reading, ...waiting] = readings.value.filter((each) => each.draft === draft);
  if (!attachments.length && !reading) return null;

  function detach(file: Attachment) {
    draft.change({ attachments: attachments.filter((other) => other !== file) });
    focusComposer();
  }

  const { id, key } = reviewing.value ?? {};
  const reviewed = id && attachments.some((each) => each.document === id);
  const { Viewer, Review } = ((viewed || reviewed) && documentViews()?.viewers()) || {};
  const stage = reading?.progress?.stage;

  function closeReview() {
    reviewing.value = null;
    focusComposer();
  }

  return (
    <>
      {reviewed && Review && <Review key={key} draft={draft} id={id} onClose={closeReview} />}
      {viewed?.document && Viewer && (
        <Viewer id={viewed.document} name={viewed.name} onClose={() => setViewed(null)} />
      )}
      <div class="row attached">
        {reading && (
          <span class="chip">
            <progress
              aria-label={t.readingFile(reading.name)}
              value={reading.progress?.done}
              max={reading.progress?.total}
            />
            <span>{reading.name}</span>
            {stage && <small>{documentViews()?.strings.stages[stage]}</small>}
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
        <Fold
          items={byName(attachments)}
          draw={(file) => (
            <span key={file} class="chip">
              <button
                type="button"
                class="chip-label"
                onClick={() => (file.recognised ? review(file) : setViewed(file))}
              >
                <Label file={file} />
              </button>
              <IconButton icon="close" label={t.detach(file.name)} onClick={() => detach(file)} />
            </span>
          )}
        />
      </div>
    </>
  );
}

export function SentFiles({ files }: { files: Attachment[] }) {
  return (
    <div class="row end sent-files">
      <Fold items={byName(files)} draw={(file) => <SentFile key={file} file={file} />} />
    </div>
  );
}

function Label({ file: { name, text, document, pages, scanned, unread } }: { file: Attachment }) {
  const about = [
    !document && t.lines(text.trimEnd().split("\n").length),
    pages && t.pages(pages, scanned),
    unread && t.unread(unread),
  ].filter(Boolean);
  return (
    <>
      <Icon name="file" />
      <span>{name}</span>
      {about.length > 0 && <small>{about.join(" · ")}</small>}
    </>
  );
}

/** A stored document opens in the viewer. Text that the message holds itself unfolds. */
function SentFile({ file }: { file: Attachment }) {
  const [open, setOpen] = useState(false);
  const Viewer = open && documentViews()?.viewers()?.Viewer;
  if (file.document) {
    return (
      <>
        <button type="button" class="chip" aria-haspopup="dialog" onClick={() => setOpen(true)}>
          <Label file={file} />
        </button>
        {Viewer && <Viewer id={file.document} name={file.name} onClose={() => setOpen(false)} />}
      </>
    );
  }
  return (
    <details class="attachment">
      <summary class="chip">
        <Label file={file} />
      </summary>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so a keyboard must reach it */}
      <pre tabIndex={0}>{file.text}</pre>
    </details>
  );
}
