/** Shows what was read of a file. It loads with the first click on one, or with the first picture. */

import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Citation, Document, Section } from "../../generated/protocol";
import { reread } from "../../worker/reader/client";
import { Dialog } from "../ui/Dialog";
import { load } from "./correcting";
import { Pager } from "./Pager";
import { Picture } from "./Picture";
import { t as common } from "./strings";
import { t } from "./viewer-strings";
import "./viewer.css";

export { Review } from "./Review";

/** Code points that are shown at once. */
const WINDOW = 6000;

interface Props {
  id: string;
  name: string;
  /** The passage to show, marked. */
  citation?: Citation;
  /** A warning to show above it. */
  note?: string;
  onClose: () => void;
}

/** A page, a slide or a sheet. */
interface Page {
  first: Section;
  profiles: string[];
  letters: string[];
  /** The start and the end of the cited passage, if it is here. */
  cited?: [number, number];
}

/** A document's text as the model gets it, a page at a time. */
export function Viewer({ id, name, citation, note, onClose }: Props) {
  const [document, setDocument] = useState<Document | null>();
  const citesFirstVersion = citation !== undefined && (citation.version ?? 1) === 1;
  useEffect(() => {
    load(id)
      .then((found) => (found?.version === 1 && !citesFirstVersion ? reread(id).then(() => load(id)) : found))
      .then(setDocument, () => setDocument(null));
  }, [id]);
  const sections = (citesFirstVersion && document?.earlier) || document?.sections;
  const outdated = sections === document?.earlier || document?.version === 1;
  return (
    <Dialog title={name} onClose={onClose}>
      {note && <p class="notice warning viewer-note">{note}</p>}
      {document === undefined && <progress aria-label={t.opening} />}
      {document === null && <p>{common.missing(name)}</p>}
      {sections && outdated && <small>{t.outdated}</small>}
      {sections && <Pages id={id} sections={sections} citation={citation} withProfiles={!outdated} />}
    </Dialog>
  );
}

/** The tables and the notes of one sheet are shown together. */
function pagesOf(sections: Section[], citation?: Citation): (() => Page)[] {
  const groups: number[][] = [];
  sections.forEach(({ page, sheet }, at) => {
    if (at && page === sections[at - 1].page && sheet === sections[at - 1].sheet) groups.at(-1)?.push(at);
    else groups.push([at]);
  });
  return groups.map((group) => () => {
    const page: Page = { first: sections[group[0]], profiles: [], letters: [] };
    for (const at of group) {
      const { text, profile } = sections[at];
      const start = page.letters.length;
      if (at === citation?.section) page.cited = [start + citation.start, start + citation.end];
      if (profile) page.profiles.push(profile);
      page.letters = page.letters.concat([...text], text.endsWith("\n") ? ["\n"] : ["\n", "\n"]);
    }
    return page;
  });
}

interface PagesProps {
  id: string;
  sections: Section[];
  citation?: Citation;
  withProfiles: boolean;
}

function Pages({ id, sections, citation, withProfiles }: PagesProps) {
  const pages = useMemo(() => pagesOf(sections, citation), [sections]);
  const [[at, from], setPlace] = useState(() => {
    const cited = pages.findIndex((page) => citation && page().cited);
    return cited < 0 ? [0, 0] : [cited, Math.max(0, (pages[cited]().cited?.[0] ?? 0) - WINDOW / 2)];
  });
  const page = useMemo(() => pages[at]?.(), [pages, at]);
  const mark = useRef<HTMLElement>(null);
  useEffect(() => mark.current?.scrollIntoView({ block: "center" }), []);
  if (!page) return null;
  const { first, letters, profiles, cited: [start, end] = [0, 0] } = page;
  const to = from + WINDOW;
  const shown = (start: number, end: number) =>
    letters.slice(Math.max(from, start), Math.max(from, Math.min(to, end))).join("");
  const more = to < letters.length - 2;
  return (
    <>
      {withProfiles && profiles.map((profile) => <p class="document-text">{profile}</p>)}
      {first.recognised && <small>{t.recognised}</small>}
      <div class={first.recognised ? "beside" : undefined}>
        {first.recognised && <Picture id={() => id} page={first.page} />}
        {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so a keyboard must reach it */}
        <div key={`${at} ${from}`} class="document-text page" dir="auto" tabIndex={0}>
          {from > 0 && "…"}
          {shown(0, start)}
          {shown(start, end) && <mark ref={mark}>{shown(start, end)}</mark>}
          {shown(end, to).trimEnd()}
          {more && "…"}
        </div>
      </div>
      <Pager
        label={first.page ? t.pageOf(first.page, pages.length) : first.sheet}
        onEarlier={
          at || from ? () => setPlace(from ? [at, Math.max(0, from - WINDOW)] : [at - 1, 0]) : undefined
        }
        onLater={more || at < pages.length - 1 ? () => setPlace(more ? [at, to] : [at + 1, 0]) : undefined}
      />
    </>
  );
}
