import { useState } from "preact/hooks";
import type { WorkerError } from "../../generated/protocol";
import { t } from "./texts";

export function CopyText({ label, text }: { label: string; text: string }) {
  const [copied, setCopied] = useState<string>();
  const copy = () => navigator.clipboard?.writeText(text).then(() => setCopied(text));
  return (
    <button type="button" class="button small" aria-live="polite" onClick={copy}>
      {copied === text ? t.copied : label}
    </button>
  );
}

export function Failure({ error }: { error: WorkerError }) {
  const headline = t.headline(error.code);
  return (
    <div class="notice danger model-notice" role="alert">
      {headline && <strong>{headline}</strong>}
      <p lang="en">{error.data}</p>
      {error.details && (
        <details>
          <summary>{t.details}</summary>
          <pre lang="en">{error.details.slice(0, 600)}</pre>
          <CopyText label={t.copyDetails} text={`${error.code}: ${error.data}\n\n${error.details}`} />
        </details>
      )}
    </div>
  );
}
