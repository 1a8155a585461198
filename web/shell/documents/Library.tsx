import { useEffect, useRef, useState } from "preact/hooks";
import { all, get, type Stored } from "../../worker/documents";
import { hold } from "../../worker/holds";
import type { Draft } from "../drafts/draft";
import { Dialog } from "../ui/Dialog";
import { Icon } from "../ui/Icon";
import { addToDraft } from "./reading";
import { sweep } from "./release";
import { t } from "./strings";

interface Props {
  draft: Draft;
  onFiles: (files: File[]) => void;
  onClose: () => void;
}

/** The ways to attach other than choosing files: a whole folder, or a file that another chat has. */
export function Library({ draft, onFiles, onClose }: Props) {
  const [stored, setStored] = useState<Stored["attachment"][]>();
  const [gone, setGone] = useState<Stored["attachment"]>();
  const folder = useRef<HTMLInputElement>(null);
  useEffect(() => {
    folder.current?.setAttribute("webkitdirectory", "");
    sweep()
      .then(all)
      .then((found) =>
        found.map((each) => each.attachment).sort((one, other) => one.name.localeCompare(other.name)),
      )
      .then(setStored, () => setStored([]));
  }, [gone]);

  /** Another tab may have deleted the file's last chat since the list was made. */
  async function pick(file: Stored["attachment"]) {
    const release = await hold(file.document);
    if (await get(file.document).catch(() => undefined)) {
      addToDraft(draft, file);
      onClose();
    } else setGone(file);
    release();
  }

  return (
    <Dialog title={t.library} onClose={onClose}>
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
      {gone && (
        <p class="notice warning" role="alert">
          {t.missing(gone.name)}
        </p>
      )}
      {stored && <small>{stored.length ? t.again : t.none}</small>}
      <div class="sources">
        {stored?.map((file) => (
          <button key={file.document} type="button" class="chip" onClick={() => pick(file)}>
            <Icon name="file" />
            <span>{file.name}</span>
          </button>
        ))}
      </div>
    </Dialog>
  );
}
