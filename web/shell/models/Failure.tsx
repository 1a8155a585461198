import type { WorkerError } from "../../generated/protocol";
import { failureOf } from "../errors/wording";
import { FailureText } from "../FailureText";

export function Failure({ error }: { error: WorkerError }) {
  return (
    <div class="notice danger model-notice" role="alert">
      <FailureText failure={failureOf(error)} />
    </div>
  );
}
