import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { all, type Stored } from "../../worker/documents";
import { byName } from "../chat/attachments";
import type { Draft } from "../drafts/draft";
import { Holds } from "../drafts/holding";
import { Dialog } from "../ui/Dialog";
import { Icon } from "../ui/Icon";
import { Collections } from "./Collections";
import { FileList } from "./FileList";
import { Meaning } from "./Meaning";
import { addToDraft, COUNT_LIMIT } from "./reading";
import { sweep } from "./release";
import { t } from "./strings";

interface Props {
  draft: Draft;
  onFiles: (files: File[]) => void;
  onClose: () => void;
}

/** The ways to attach other than choosing files: a whole folder, a collection, or files that other chats have. */
export function Library({ draft, onFiles, onClose }: Props) {
  const [stored, setStored] = useState<Stored["attachment"][]>();
  const [ticked, setTicked] = useState<string[]>([]);
  const [problem, setProblem] = useState("");
  const folder = useRef<HTMLInputElement>(null);
  // A plain effect runs only after the dialog is shown, and until then the button would pick a single file.
  useLayoutEffect(() => folder.current?.setAttribute("webkitdirectory", ""), []);
  useEffect(() => {
    sweep()
      .then(all)
      .then((found) => byName(found.map((each) => each.attachment)))
      .then(setStored, () => setStored([]));
  }, [problem]);

  /** Another tab may have deleted a file's last chat since the list was made. */
  async function attach(documents: string[]) {
    const files = stored?.filter((file) => documents.includes(file.document)) ?? [];
    if (new Set([...documents, ...draft.documents]).size > COUNT_LIMIT)
      return setProblem(t.tooMany(COUNT_LIMIT));
    const holds = new Holds();
    holds.set(documents);
    const gone = await holds.missing().catch(() => documents);
    const lost = files.find((file) => gone.includes(file.document));
    if (lost) {
      setProblem(t.missing(lost.name));
      setTicked(ticked.filter((id) => !gone.includes(id)));
    } else {
      for (const file of files) addToDraft(draft, file);
      onClose();
    }
    holds.set([]);
  }

  return (
    <Dialog title={t.library} onClose={onClose}>
      <div class="stack">
        <div class="row">
          <button type="button" class="button" onClick={() => folder.current?.click()}>
            <Icon name="folder" />
            {t.folder}
          </button>
          <input
            ref={folder}
            type="file"
            hidden
            aria-label={t.folderInput}
            onChange={({ currentTarget }) => {
              onFiles([...(currentTarget.files ?? [])]);
              onClose();
            }}
          />
        </div>
        {problem && (
          <p class="notice warning" role="alert">
            {problem}
          </p>
        )}
        {stored && <p class="muted">{stored.length ? t.again : t.none}</p>}
        {stored && stored.length > 0 && (
          <>
            <FileList files={stored} ticked={ticked} onChange={setTicked} />
            <div class="row">
              <button
                type="button"
                class="button primary"
                disabled={!ticked.length}
                onClick={() => attach(ticked)}
              >
                {t.addTicked(ticked.length)}
              </button>
            </div>
            <Collections ticked={ticked} onTick={setTicked} onAttach={attach} />
          </>
        )}
        <Meaning />
      </div>
    </Dialog>
  );
}
