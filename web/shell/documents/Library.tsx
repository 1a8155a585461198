import { useEffect, useRef, useState } from "preact/hooks";
import type { Attachment } from "../../generated/protocol";
import { all } from "../../worker/documents";
import type { Draft } from "../drafts/draft";
import { Dialog } from "../ui/Dialog";
import { Icon } from "../ui/Icon";
import { addToDraft } from "./reading";
import { t } from "./strings";

interface Props {
  draft: Draft;
  onFiles: (files: File[]) => void;
  onClose: () => void;
}

/** The ways to attach other than choosing files: a whole folder, or a file that another chat has. */
export function Library({ draft, onFiles, onClose }: Props) {
  const [stored, setStored] = useState<Attachment[]>();
  const folder = useRef<HTMLInputElement>(null);
  useEffect(() => {
    folder.current?.setAttribute("webkitdirectory", "");
    all()
      .then((found) =>
        found.map((each) => each.attachment).sort((one, other) => one.name.localeCompare(other.name)),
      )
      .then(setStored, () => setStored([]));
  }, []);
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
      {stored && <small>{stored.length ? t.again : t.none}</small>}
      <div class="sources">
        {stored?.map((file) => (
          <button
            key={file.document}
            type="button"
            class="chip"
            onClick={() => {
              addToDraft(draft, file);
              onClose();
            }}
          >
            <Icon name="file" />
            <span>{file.name}</span>
          </button>
        ))}
      </div>
    </Dialog>
  );
}
