import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Citation, Document } from "../../generated/protocol";
import { get } from "../../worker/documents";
import { Dialog } from "../ui/Dialog";
import { IconButton } from "../ui/Icon";
import { t } from "./strings";

/** Code points that are shown at once. */
const WINDOW = 6000;

interface Props {
  id: string;
  name: string;
  /** The passage to show, marked. */
  citation?: Citation;
  onClose: () => void;
}

/** A document's text as the model gets it, a page at a time. */
export function Viewer({ id, name, citation, onClose }: Props) {
  const [document, setDocument] = useState<Document | null>();
  useEffect(() => {
    get(id)
      .then(async (stored) => setDocument(stored ? JSON.parse(await stored.json.text()) : null))
      .catch(() => setDocument(null));
  }, [id]);
  return (
    <Dialog title={name} onClose={onClose}>
      {document && <Pages document={document} citation={citation} />}
      {document === null && <p>{t.missing(name)}</p>}
    </Dialog>
  );
}

function Pages({ document: { sections }, citation }: { document: Document; citation?: Citation }) {
  const [[at, from], setPlace] = useState([
    citation?.section ?? 0,
    Math.max(0, (citation?.start ?? 0) - WINDOW / 2),
  ]);
  const section = sections[at];
  const letters = useMemo(() => [...(section?.text ?? "")], [section]);
  const mark = useRef<HTMLElement>(null);
  useEffect(() => mark.current?.scrollIntoView({ block: "center" }), []);
  if (!section) return null;
  const to = from + WINDOW;
  const shown = (start: number, end: number) =>
    letters.slice(Math.max(from, start), Math.max(from, Math.min(to, end))).join("");
  const { start, end } = citation?.section === at ? citation : { start: 0, end: 0 };
  return (
    <>
      {section.profile && <p class="document-text">{section.profile}</p>}
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so a keyboard must reach it */}
      <div key={`${at} ${from}`} class="document-text page" dir="auto" tabIndex={0}>
        {from > 0 && "…"}
        {shown(0, start)}
        {shown(start, end) && <mark ref={mark}>{shown(start, end)}</mark>}
        {shown(end, to)}
        {to < letters.length && "…"}
      </div>
      <div class="row document-pages">
        <IconButton
          icon="left"
          label={t.earlier}
          disabled={!at && !from}
          onClick={() => setPlace(from ? [at, Math.max(0, from - WINDOW)] : [at - 1, 0])}
        />
        <span role="status">{section.page ? t.pageOf(section.page, sections.length) : section.sheet}</span>
        <IconButton
          icon="right"
          label={t.later}
          disabled={at === sections.length - 1 && to >= letters.length}
          onClick={() => setPlace(to < letters.length ? [at, to] : [at + 1, 0])}
        />
      </div>
    </>
  );
}
