/** Above the message box of a chat with several files: ticking them, Ask each file, and Compare. */

import { useState } from "preact/hooks";
import type { ReadingChoice } from "../../generated/protocol";
import { isReading } from "../chat/attachments";
import { focusComposer } from "../chat/focus";
import type { Draft } from "../drafts/draft";
import { canAsk, filesInView, sendAboutFiles } from "../drafts/sending";
import { Dialog } from "../ui/Dialog";
import { Icon } from "../ui/Icon";
import { FileList } from "./FileList";
import { t } from "./strings";

type File = { document: string; name: string };

export function FolderTools({ draft }: { draft: Draft }) {
  const [dialog, setDialog] = useState<"files" | "each" | "compare" | null>(null);
  const [fields, setFields] = useState("");
  const files = withDistinctNames(filesInView());
  const ticked = files.filter((file) => !draft.unticked.value.includes(file.document));
  const ids = ticked.map((file) => file.document);
  const ready = canAsk.value && !isReading(draft);
  const close = () => setDialog(null);

  function send(text: string, reading: ReadingChoice) {
    sendAboutFiles(text, reading);
    close();
    focusComposer();
  }

  const compare = (pair: string[]) => send(t.whatChanged, { way: "compare", files: pair });
  const lines = fields.split("\n").flatMap((line) => line.replace(/^\s*[-*•]\s+/, "").trim() || []);
  return (
    <div class="row folder-tools">
      <button
        type="button"
        class="button small quiet"
        aria-haspopup="dialog"
        onClick={() => setDialog("files")}
      >
        <Icon name="check" />
        {ticked.length < files.length ? t.someFiles(ticked.length, files.length) : t.files(files.length)}
      </button>
      <button type="button" class="button small" disabled={!ids.length} onClick={() => setDialog("each")}>
        {t.askEach}
      </button>
      <button
        type="button"
        class="button small"
        onClick={() => (ids.length === 2 && ready ? compare(ids) : setDialog("compare"))}
      >
        {t.compare}
      </button>
      {dialog === "files" && (
        <Dialog title={t.tickTitle} onClose={close}>
          <FileList
            files={files}
            ticked={ids}
            onChange={(now) => {
              draft.unticked.value = files.map((file) => file.document).filter((id) => !now.includes(id));
            }}
          />
        </Dialog>
      )}
      {dialog === "each" && (
        <Dialog title={t.askEach} onClose={close}>
          <form
            class="stack"
            onSubmit={(event) => {
              event.preventDefault();
              send([t.askEachOpening, ...lines.map((line) => `- ${line}`)].join("\n"), {
                way: "each",
                files: ids,
              });
            }}
          >
            <label class="field">
              {t.fields}
              <textarea
                class="input"
                rows={6}
                autofocus
                placeholder={t.fieldsExample}
                value={fields}
                onInput={({ currentTarget }) => setFields(currentTarget.value)}
              />
              <small>{t.fieldsHelp(ids.length)}</small>
            </label>
            <Submit label={t.makeTable} ready={ready} filled={lines.length > 0} />
          </form>
        </Dialog>
      )}
      {dialog === "compare" && (
        <Dialog title={t.compare} onClose={close}>
          <Pair files={files} first={ticked.length > 1 ? ticked : files} ready={ready} onChosen={compare} />
        </Dialog>
      )}
    </div>
  );
}

/** As Python names them, in documents/scope.py. */
function withDistinctNames(files: File[]): File[] {
  const taken = new Set<string>();
  return files.map((file) => {
    let name = file.name;
    for (let count = 2; taken.has(name); count++)
      name = file.name.replace(/((?<=[^/])\.[^./]+)?$/, ` (${count})$1`);
    taken.add(name);
    return { ...file, name };
  });
}

function Submit({ label, ready, filled }: { label: string; ready: boolean; filled: boolean }) {
  return (
    <div class="row end">
      {!ready && <span class="muted">{t.notReady}</span>}
      <button type="submit" class="button primary" disabled={!ready || !filled}>
        {label}
      </button>
    </div>
  );
}

interface PairProps {
  files: File[];
  /** Its first two are chosen at the start. */
  first: File[];
  ready: boolean;
  onChosen: (pair: string[]) => void;
}

function Pair({ files, first, ready, onChosen }: PairProps) {
  const [pair, setPair] = useState([first[0].document, first[1].document]);
  return (
    <form
      class="stack"
      onSubmit={(event) => {
        event.preventDefault();
        onChosen(pair);
      }}
    >
      {[t.older, t.newer].map((label, side) => (
        <label class="field">
          {label}
          <select
            class="input"
            value={pair[side]}
            onChange={(event) => setPair(pair.with(side, event.currentTarget.value))}
          >
            {files.map(({ document, name }) => (
              <option value={document}>{name}</option>
            ))}
          </select>
        </label>
      ))}
      <Submit label={t.showChanges} ready={ready} filled={pair[0] !== pair[1]} />
    </form>
  );
}
