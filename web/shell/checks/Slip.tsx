import type { ChatMessage, ReplySlip } from "../../generated/protocol";
import { t } from "./strings";

export const slipsIn = (message: ChatMessage, phase: ReplySlip["phase"]): ReplySlip[] =>
  message.check?.slips.filter((slip) => slip.phase === phase) ?? [];

type Numbers = Pick<ReplySlip, "written" | "right">;

/** The number as it was written, struck out, and then the right one. */
export function Slip({ slip: { written, right } }: { slip: Numbers }) {
  return (
    <span class="slip" title={t.hint} dir="ltr" data-source={written}>
      <del class="slip-wrong">{written}</del> <ins class="slip-right">{right}</ins>
    </span>
  );
}

/** The same inside a formula. */
export function slipInTex({ written, right }: Numbers): string {
  return `{\\htmlClass{slip-wrong}{\\cancel{${written}}}\\;\\htmlClass{slip-right}{${right}}}`;
}
