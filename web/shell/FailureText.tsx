import type { ChatFailure } from "../generated/protocol";
import { t } from "./strings";
import { CopyButton } from "./ui/CopyButton";

export function FailureText({ failure: { code, text, details } }: { failure: ChatFailure }) {
  return (
    <div class="failure">
      {Object.hasOwn(t.gists, code) && t.gists[code]} <span lang="en">{text}</span>
      {details && (
        <details>
          <summary>{t.details}</summary>
          <pre>{details}</pre>
          <CopyButton text={`${code}: ${text}\n${details}`} worded />
        </details>
      )}
    </div>
  );
}
