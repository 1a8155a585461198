import { useEffect, useState } from "preact/hooks";
import { CopyButton } from "../ui/CopyButton";
import { Dialog } from "../ui/Dialog";
import { type BenchmarkState, benchmark, startBenchmark, stopBenchmark } from "./benchmark";
import { siteStored } from "./offline";
import { change, type State, state } from "./state";
import { t } from "./texts";
import { bytes } from "./words";

type Row = [name: string, value: string];

const yes = (flag: boolean | undefined) => (flag ? "yes" : "no");

/** In English whatever the page's language, since it goes into bug reports. */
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

function measuredRows({ figures, outcome }: BenchmarkState): Row[] {
  const rows = figures.map(({ name, value, unit }): Row => [name, `${Number(value.toPrecision(3))} ${unit}`]);
  return outcome ? [...rows, ["benchmark", outcome]] : rows;
}

export function Diagnostics() {
  const [persisted, setPersisted] = useState<boolean>();
  useEffect(() => void navigator.storage?.persisted?.().then(setPersisted), []);
  const models = state.value;
  const measured = benchmark.value;
  const rows = [...rowsOf(models, siteStored.value, persisted), ...measuredRows(measured)];
  return (
    <Dialog title={t.diagnostics} onClose={() => change({ dialog: undefined })}>
      <div class="stack">
        <p class="muted">{t.diagnosticsHint}</p>
        <dl class="model-report" lang="en">
          {rows.map(([name, value]) => (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ))}
        </dl>
        <div class="row">
          <CopyButton worded text={rows.map((row) => row.join(": ")).join("\n")} />
          {models.ready && (
            <button type="button" class="button" onClick={measured.running ? stopBenchmark : startBenchmark}>
              {measured.running ? t.endBenchmark : t.benchmark}
            </button>
          )}
        </div>
        <p class="muted" role="status">
          {measured.running && t.measuring}
        </p>
      </div>
    </Dialog>
  );
}
