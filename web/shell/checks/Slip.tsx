import type { ChatMessage, ReplySlip } from "../../generated/protocol";
import { t } from "./strings";

export const slipsIn = (message: ChatMessage, phase: ReplySlip["phase"]): ReplySlip[] =>
  message.check?.slips.filter((slip) => slip.phase === phase) ?? [];

/** The number as it was written, struck out, and then the right one. */
export function Slip({ slip: { written, right } }: { slip: ReplySlip }) {
  return (
    <span class="slip" title={t.hint}>
      <del class="slip-wrong">{written}</del> <ins class="slip-right">{right}</ins>
    </span>
  );
}

/** The same inside a formula. */
export function slipInTex({ written, right }: ReplySlip): string {
  return `{\\htmlClass{slip-wrong}{\\cancel{${written}}}\\;\\htmlClass{slip-right}{${right}}}`;
}
