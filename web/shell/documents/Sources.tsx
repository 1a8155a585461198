import { useState } from "preact/hooks";
import type { Citation, ReplySources } from "../../generated/protocol";
import { snapshot } from "../state";
import { Icon } from "../ui/Icon";
import { viewers } from "./lazy";
import { t } from "./strings";

/** What the model was given of the chat's documents. It comes from the search, and not from the model's word. */
export function Sources({ sources, live }: { sources: ReplySources; live: boolean }) {
  const [open, setOpen] = useState<{ id: string; name: string; citation?: Citation } | null>(null);
  const { passages, whole, profiled, summarised, missing, notes, parts, partsRead } = sources;
  if (live && summarised.length && notes === undefined) {
    return (
      <p class="note" role="status">
        <progress value={partsRead} max={parts} aria-hidden />
        {t.readingParts(partsRead, parts)}
      </p>
    );
  }

  function openFile(name: string) {
    const files = snapshot.peek()?.steps.flatMap((step) => step.message.attachments ?? []) ?? [];
    setOpen({ id: files.findLast((file) => file.name === name)?.document ?? "", name });
  }

  const chip = (label: string, onClick: () => void) => (
    <button type="button" class="chip" aria-haspopup="dialog" onClick={onClick}>
      <Icon name="file" />
      <span>{label}</span>
    </button>
  );
  const files = (names: string[], label: (name: string) => string) =>
    names.map((name) => chip(label(name), () => openFile(name)));
  const given = [
    ...files(whole, t.whole),
    ...files(profiled, t.profiled),
    ...files(notes === undefined ? [] : summarised, t.summarised),
    ...passages.map((citation) =>
      chip(t.place(citation), () => setOpen({ id: citation.document, name: citation.name, citation })),
    ),
  ];
  const Viewer = open && viewers()?.Viewer;
  return (
    <>
      {missing.map((name) => (
        <p class="notice warning">{t.missing(name)}</p>
      ))}
      {given.length > 0 && (
        <div class="sources">
          <small>{t.given}</small>
          {given}
        </div>
      )}
      {Viewer && <Viewer {...open} onClose={() => setOpen(null)} />}
    </>
  );
}
