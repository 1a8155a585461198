import { useEffect, useMemo, useState } from "preact/hooks";
import type { Document, Section } from "../../generated/protocol";
import type { Draft } from "../drafts/draft";
import { IconButton } from "../ui/Icon";
import { Corrections, edited, load } from "./correcting";
import { Pager } from "./Pager";
import { Picture } from "./Picture";
import { t } from "./viewer-strings";

interface Props {
  draft: Draft;
  /** Of the document when this opens. */
  id: string;
  onClose: () => void;
}

/** A draft's picture or scan beside the text that was recognised in it, which the user can correct. */
export function Review({ draft, id, onClose }: Props) {
  const [document, setDocument] = useState<Document | null>(null);
  const [at, setAt] = useState(0);
  const [stored, setStored] = useState(true);
  const corrections = useMemo(() => new Corrections(draft, id, setStored), []);
  useEffect(() => {
    load(id).then((found) => {
      setAt(Math.max(0, found?.sections.findIndex((each) => each.recognised) ?? 0));
      setDocument(found);
    }, onClose);
    return corrections.flush;
  }, []);
  const section = document?.sections[at];
  if (!document || !section) return null;
  const { sections, name } = document;

  function change(text: string) {
    if (!document || !section) return;
    const changed = { ...document, sections: sections.with(at, edited(section, text)) };
    setDocument(changed);
    corrections.change(changed);
  }

  return (
    <section class="review" aria-label={t.review(name)}>
      <div class="review-head">
        <small>{t.check(section.doubtful?.length ?? 0)}</small>
        <IconButton icon="close" label={t.closeReview} onClick={onClose} />
      </div>
      {!stored && (
        <p class="notice warning" role="alert">
          {t.unstored}
        </p>
      )}
      <div class="beside">
        <Picture id={() => corrections.id} page={section.page} />
        <div key={at} class="correctable">
          {/* A text box cannot mark words, so a copy of its text lies behind it, which can. */}
          <div class="document-text" dir="auto" aria-hidden>
            {withDoubts(section)}{" "}
          </div>
          <textarea
            class="document-text"
            dir="auto"
            spellcheck={false}
            aria-label={t.recognisedText}
            aria-description={t.doubtful(doubtfulWords(section))}
            value={section.text}
            onInput={(event) => change(event.currentTarget.value)}
            onBlur={corrections.flush}
          />
        </div>
      </div>
      {sections.length > 1 && (
        <Pager
          label={t.pageOf(at + 1, sections.length)}
          onEarlier={at ? () => setAt(at - 1) : undefined}
          onLater={at < sections.length - 1 ? () => setAt(at + 1) : undefined}
        />
      )}
    </section>
  );
}

function doubtfulWords({ text, doubtful = [] }: Section): string[] {
  const letters = [...text];
  return doubtful.map(([start, end]) => letters.slice(start, end).join(""));
}

function withDoubts({ text, doubtful = [] }: Section) {
  const [letters, edges] = [[...text], [0, ...doubtful.flat()]];
  return edges.map((start, at) => {
    const part = letters.slice(start, edges[at + 1]).join("");
    return at % 2 ? <mark>{part}</mark> : part;
  });
}
