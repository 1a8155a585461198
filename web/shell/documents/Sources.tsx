import { useState } from "preact/hooks";
import type { Citation, ReadingChoice, ReplySources } from "../../generated/protocol";
import type { StepProps } from "../chat/step";
import { askForReply } from "../drafts/sending";
import { snapshot, unfinished } from "../state";
import { Dialog } from "../ui/Dialog";
import { Fold } from "../ui/Fold";
import { Icon } from "../ui/Icon";
import { viewers } from "./lazy";
import { Meaning } from "./Meaning";
import { t } from "./strings";

interface Source {
  id: string;
  name: string;
  label: string;
  citation?: Citation;
}

type Props = StepProps & { sources: ReplySources };

/** What the model was given of the chat's documents. It comes from the search, and not from the model's word. */
export function Sources(props: Props) {
  const { sources, step } = props;
  const [open, setOpen] = useState<Source | null>(null);
  const { passages, whole, profiled, summarised, missing, notes, parts, partsRead, preparing } = sources;
  if (unfinished(step.message) && (preparing || (summarised.length && notes === undefined))) {
    return (
      <p class="note" role="status">
        <progress value={partsRead} max={parts} aria-hidden />
        {preparing
          ? t.preparing(Math.floor((100 * partsRead) / (parts || 1)))
          : t.readingParts(partsRead, parts)}
      </p>
    );
  }

  const idOf = (name: string) =>
    (sources.scope ?? filesBefore(step.message.id)).findLast((file) => file.name === name)?.document ?? "";
  const files = (names: string[], label: (name: string) => string): Source[] =>
    names.map((name) => ({ id: idOf(name), name, label: label(name) }));
  const given = [
    ...passages.map((citation) => ({
      id: citation.document,
      name: citation.name,
      label: t.place(citation),
      citation,
    })),
    ...files(whole, t.whole),
    ...files(profiled, t.profiled),
    ...files(notes === undefined ? [] : summarised, t.summarised),
  ];
  // Of the passages from one page, the best stands for them all.
  const distinct = given.filter(
    (source: Source, at) =>
      !source.citation?.page ||
      at === given.findIndex(({ id, label }) => id === source.id && label === source.label),
  );
  const Viewer = open && viewers()?.Viewer;
  return (
    <>
      {missing.map((name) => (
        <p class="notice warning">{t.missing(name)}</p>
      ))}
      {sources.unmatched && <Unmatched sources={sources} />}
      {sources.way && <Reading {...props} />}
      {given.length > 0 && (
        <div class="sources">
          <small>{t.given}</small>
          <Fold
            items={distinct}
            order={(one, other) => one.label.localeCompare(other.label, undefined, { numeric: true })}
            draw={(source) => (
              <button type="button" class="chip" aria-haspopup="dialog" onClick={() => setOpen(source)}>
                <Icon name="file" />
                <span>{source.label}</span>
              </button>
            )}
          />
        </div>
      )}
      {Viewer && <Viewer {...open} onClose={() => setOpen(null)} />}
    </>
  );
}

/** The files that the chat had when that message was written. */
function filesBefore(message: number) {
  const steps = snapshot.peek()?.steps ?? [];
  return steps.flatMap((step) => (step.message.id < message && step.message.attachments) || []);
}

function Unmatched({ sources: { pages, passages, byMeaning } }: { sources: ReplySources }) {
  const [offering, setOffering] = useState(false);
  return (
    <div class="notice row">
      {passages.length ? t.onlyNearest : pages ? t.nothingOnPages : t.nothingMatches}
      {!pages && byMeaning === undefined && (
        <button type="button" class="button small" aria-haspopup="dialog" onClick={() => setOffering(true)}>
          {t.meaning}
        </button>
      )}
      {offering && (
        <Dialog title={t.otherWords} onClose={() => setOffering(false)}>
          <Meaning />
        </Dialog>
      )}
    </div>
  );
}

/** One line: which files were read and in which way, and the other ways. */
function Reading({ chat, step: { message }, canAsk, sources }: Props) {
  const { way = "search", scope = [], files = 0, pages, passages, byMeaning } = sources;
  const ids = scope.map((file) => file.document);
  const from = new Set(passages.map((passage) => passage.document)).size;
  const said = [
    t.read[way](t.someFiles(scope.length, files)),
    pages && t.pages(pages),
    way === "search" && scope.length > 1 && from > 0 && t.passagesFrom(from),
    way === "search" && byMeaning !== undefined && (byMeaning ? t.byMeaning : t.byKeywordOnly),
  ];
  const everything = () => filesBefore(message.id).flatMap((file) => file.document ?? []);
  const others: [string, false | (() => ReadingChoice)][] = [
    [t.withAll(files), scope.length < files && way !== "compare" && (() => ({ files: everything() }))],
    [t.ways.search, way !== "search" && (() => ({ way: "search", files: ids }))],
    [t.ways.all, way !== "all" && (() => ({ way: "all", files: ids }))],
    [t.ways.each, way !== "each" && ids.length > 1 && (() => ({ way: "each", files: ids }))],
    [t.ways.compare, way !== "compare" && ids.length === 2 && (() => ({ way: "compare", files: ids }))],
    [t.swapped, way === "compare" && (() => ({ way: "compare", files: ids.toReversed() }))],
  ];
  return (
    <p class="reading">
      <span>{said.filter(Boolean).join(" · ")}</span>
      {!unfinished(message) && (
        <span>
          {t.askAgain}
          {others.map(
            ([label, choice]) =>
              choice && (
                <button
                  type="button"
                  disabled={!canAsk}
                  onClick={() => askForReply("chat_regenerate", chat, message.id, choice())}
                >
                  {label}
                </button>
              ),
          )}
        </span>
      )}
    </p>
  );
}
