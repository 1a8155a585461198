import { language } from "../language";
import { CopyButton } from "../ui/CopyButton";
import { Dialog } from "../ui/Dialog";
import { current, results, rowsOfResult, startBenchmark, stopBenchmark } from "./benchmark";
import { Report, textOf } from "./Report";
import { closeDialog, state } from "./state";
import { t } from "./texts";
import { titleOf } from "./words";

export function BenchmarkDialog({ id }: { id: string }) {
  const { ready, library } = state.value;
  const inUse = ready?.id === id;
  const model = inUse ? ready.model : (library?.stored.find((each) => each.id === id)?.model ?? "");
  const unkept = current.value?.id === id ? current.value : undefined;
  const kept = unkept ? undefined : results.value[id];
  const running = unkept?.progress !== undefined;
  const rows = rowsOfResult(unkept ?? kept ?? { figures: [] });
  const when =
    kept && new Date(kept.at).toLocaleString(language.value, { dateStyle: "medium", timeStyle: "short" });
  return (
    <Dialog title={`${t.benchmark}: ${titleOf(model, library)}`} onClose={() => closeDialog("benchmark")}>
      <div class="stack model-benchmark">
        <p class="muted" role="status">
          {running ? t.measuring : when && t.measuredOn(when, kept.device === "wasm" ? "CPU" : "GPU")}
        </p>
        {running && <progress aria-label={t.benchmark} value={unkept.progress} />}
        <Report rows={rows} />
        <div class="row">
          {inUse && (
            <button type="button" class="button" onClick={running ? stopBenchmark : startBenchmark}>
              {running ? t.endBenchmark : t.measureAgain}
            </button>
          )}
          {rows.length > 0 && <CopyButton worded text={textOf([["Model", model], ...rows])} />}
        </div>
      </div>
    </Dialog>
  );
}
