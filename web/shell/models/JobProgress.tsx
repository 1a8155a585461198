import type { Job } from "./state";
import { t } from "./texts";
import { bytes, duration } from "./words";

export function JobProgress({ job }: { job: Job }) {
  const files = job.stage === "opening" ? [] : Object.entries(job.files);
  const loaded = files.reduce((sum, [, file]) => sum + file.loaded, 0);
  const total = files.reduce((sum, [, file]) => sum + file.total, 0);
  const { rate, secondsLeft } = job.pace ?? {};
  return (
    <div class="model-progress">
      <p class="muted" role="status">
        {t.stage(job.stage, job.text)}
      </p>
      {total ? (
        <>
          <progress aria-label={t.progress} value={loaded} max={total} />
          <p class="model-figures muted">
            <span>{t.of(bytes(loaded), bytes(total))}</span>
            {rate && secondsLeft ? <span>{t.pace(bytes(rate), duration(secondsLeft))}</span> : null}
          </p>
          <details>
            <summary class="muted">{t.files}</summary>
            <ul class="model-files muted">
              {files.map(([path, file]) => (
                <li key={path}>
                  <span>{path}</span>
                  <progress aria-label={path} value={file.loaded} max={file.total} />
                  <span>{bytes(file.total)}</span>
                </li>
              ))}
            </ul>
          </details>
        </>
      ) : (
        <div class="model-pulse" />
      )}
    </div>
  );
}
