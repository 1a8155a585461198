import { useEffect, useState } from "preact/hooks";
import { CopyButton } from "../ui/CopyButton";
import { Dialog } from "../ui/Dialog";
import { results, rowsOfResult, showBenchmark } from "./benchmark";
import { siteStored } from "./offline";
import { Report, type Row, textOf } from "./Report";
import { closeDialog, type State, state } from "./state";
import { t } from "./texts";
import { bytes } from "./words";

const yes = (flag: boolean | undefined) => (flag ? "yes" : "no");

function rowsOf({ browser, ready, error }: State, offline: boolean, persisted?: boolean): Row[] {
  const rows: Record<string, string | false | undefined> = {
    ...(ready && {
      model: `${ready.model} (${ready.dtype})`,
      hub: ready.hub,
      path: ready.reason ? `${ready.path}: ${ready.reason}` : ready.path,
      context: `${ready.context} tokens`,
      ...ready.notes,
      warnings: ready.warnings.join(" "),
    }),
    ...(browser && {
      WebGPU: browser.webgpu ? `${browser.adapter || "yes"}${browser.software ? " (software)" : ""}` : "no",
      "shader-f16": browser.webgpu && yes(browser.f16),
      "largest buffer": browser.webgpu && bytes(browser.maxBuffer),
      JSPI: browser.jspi ? "yes" : "no, so WebGPU takes the Asyncify build",
    }),
    "persistent storage": yes(persisted),
    "site stored": yes(offline),
    browser: navigator.userAgent,
    error: error && `${error.code}: ${error.data}`,
  };
  return Object.entries(rows).filter((row): row is Row => Boolean(row[1]));
}

export function Diagnostics() {
  const [persisted, setPersisted] = useState<boolean>();
  useEffect(() => void navigator.storage?.persisted?.().then(setPersisted), []);
  const models = state.value;
  const measured = models.ready && results.value[models.ready.id];
  const rows = [...rowsOf(models, siteStored.value, persisted), ...(measured ? rowsOfResult(measured) : [])];
  return (
    <Dialog title={t.diagnostics} onClose={() => closeDialog("diagnostics")}>
      <div class="stack">
        <p class="muted">{t.diagnosticsHint}</p>
        <Report rows={rows} />
        <div class="row">
          <CopyButton worded text={textOf(rows)} />
          {models.ready && (
            <button type="button" class="button" onClick={() => showBenchmark(models.ready?.id ?? "")}>
              {t.benchmark}
            </button>
          )}
        </div>
      </div>
    </Dialog>
  );
}
