import type { WorkerError } from "../../generated/protocol";
import { FailureText } from "../FailureText";
import { t } from "./texts";

export function Failure({ error: { code, data, details } }: { error: WorkerError }) {
  const headline = t.headline(code);
  return (
    <div class="notice danger model-notice" role="alert">
      {headline && <strong>{headline}</strong>}
      <FailureText failure={{ code, text: data, details }} />
    </div>
  );
}
