import { byName } from "../chat/attachments";
import { t } from "./strings";

interface Props {
  files: { document: string; name: string }[];
  ticked: string[];
  onChange: (ticked: string[]) => void;
}

/** Files by name, each with a check box, under one for them all. */
export function FileList({ files, ticked, onChange }: Props) {
  const count = files.filter((file) => ticked.includes(file.document)).length;
  return (
    <div class="file-list">
      <label class="choice">
        <input
          type="checkbox"
          checked={count === files.length}
          indeterminate={count > 0 && count < files.length}
          onChange={() => onChange(count < files.length ? files.map((file) => file.document) : [])}
        />
        {t.allFiles(files.length)}
      </label>
      <div>
        {byName(files).map(({ document, name }) => (
          <label key={document} class="choice">
            <input
              type="checkbox"
              checked={ticked.includes(document)}
              onChange={({ currentTarget }) =>
                onChange(
                  currentTarget.checked ? [...ticked, document] : ticked.filter((id) => id !== document),
                )
              }
            />
            {name}
          </label>
        ))}
      </div>
    </div>
  );
}
