import type { WorkerError } from "../../generated/protocol";
import { failureOf } from "../errors/wording";
import { FailureText } from "../FailureText";
import { t } from "./texts";

export function Failure({ error }: { error: WorkerError }) {
  const headline = t.headline(error.code);
  return (
    <div class="notice danger model-notice" role="alert">
      {headline && <strong>{headline}</strong>}
      <FailureText failure={failureOf(error)} />
    </div>
  );
}
