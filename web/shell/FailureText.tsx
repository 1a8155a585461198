import type { ChatFailure } from "../generated/protocol";
import { translated } from "./errors/wording";
import { t } from "./strings";
import { CopyButton } from "./ui/CopyButton";

/** In another language, Python's own sentence moves into the details, where a bug report needs it. */
export function FailureText({ failure }: { failure: ChatFailure }) {
  const { code, text, details } = failure;
  const wording = translated(failure);
  const original = wording ? [text, details].join("\n").trim() : details;
  return (
    <div class="failure">
      {wording ?? <span lang="en">{text}</span>}
      {original && (
        <details>
          <summary>{t.details}</summary>
          <pre lang="en">{original}</pre>
          <CopyButton text={`${code}: ${text}\n${details ?? ""}`} worded />
        </details>
      )}
    </div>
  );
}
