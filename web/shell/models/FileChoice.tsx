import type { Choice, OfferedFile } from "../../generated/protocol";
import { takeFile } from "./actions";
import { t } from "./texts";
import { bytes } from "./words";

/** The forms in which a repository has the model, with their sizes and whether they fit this device. */
export function FileChoice({ files, choice }: { files: OfferedFile[]; choice: Choice }) {
  const asked = files.find(({ file, dtype }) => file === choice.file && dtype === choice.dtype);
  const chosen = asked ?? files.find((each) => each.chosen);
  const others = files.filter(({ fit }) => fit === "unsupported").map(({ label }) => label);
  return (
    <fieldset class="model-choice">
      <legend>{t.whichFile}</legend>
      <div class="model-list">
        {files.map(
          (each) =>
            each.fit !== "unsupported" && (
              <label key={`${each.file} ${each.dtype}`}>
                <input
                  type="radio"
                  name="model-file"
                  checked={each === chosen}
                  disabled={each.fit === "too_large"}
                  onChange={() => takeFile(each)}
                />
                <span class="model-label">
                  <strong>{t.form(each.format, each.label)}</strong>{" "}
                  <small>{each.format !== "safetensors" && each.file}</small>
                  <small class="model-needs">{t.needs(bytes(each.size), bytes(each.memory))}</small>
                </span>
                <span class={each.fit === "fits" ? "badge" : "badge warning"}>{t.fit[each.fit]}</span>
              </label>
            ),
        )}
      </div>
      {others.length > 0 && <small>{t.cannotRun([...new Set(others)].join(", "))}</small>}
    </fieldset>
  );
}
