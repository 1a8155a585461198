import { useState } from "preact/hooks";
import type { Citation, Difference, Excerpt } from "../../generated/protocol";
import { t } from "./strings";

/** Changes that are shown until the user asks for all. */
const SHOWN = 10;

interface Props {
  difference: Difference;
  /** The old file's and the new one's. */
  names: string[];
  onOpen: (citation: Citation) => void;
}

/** Each passage that differs, old beside new. It is computed, and is not the model's word. */
export function Changes({ difference: { changes, total, given }, names: [old, current], onOpen }: Props) {
  const [all, setAll] = useState(false);
  const side = ({ parts, citation, lastPage }: Excerpt, Mark: "del" | "ins") => (
    <div>
      <button type="button" aria-haspopup="dialog" onClick={() => onOpen(citation)}>
        {t.place(citation, lastPage)}
      </button>
      <p dir="auto">{parts.map((part, at) => (at % 2 && part ? <Mark>{part}</Mark> : part))}</p>
    </div>
  );
  return (
    <section class="changes" aria-label={t.changes(total, old, current)}>
      <p class="changes-title">{t.changes(total, old, current)}</p>
      {total > 0 && (
        <ol>
          {(all ? changes : changes.slice(0, SHOWN)).map((change) => (
            <li>
              {side(change.old, "del")}
              {side(change.new, "ins")}
            </li>
          ))}
        </ol>
      )}
      {changes.length > SHOWN && (
        <button type="button" class="button small" aria-expanded={all} onClick={() => setAll(!all)}>
          {all ? t.showFewer : t.showAll(changes.length)}
        </button>
      )}
      {total > changes.length && <p class="notice warning">{t.onlyFirst(changes.length)}</p>}
      {given < total && <p class="muted">{t.givenChanges(given)}</p>}
    </section>
  );
}
