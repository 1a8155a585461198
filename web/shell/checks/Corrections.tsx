import type { ReplyCorrection } from "../../generated/protocol";
import { Icon } from "../ui/Icon";
import { Figures } from "./Figures";
import { Finding } from "./Finding";
import { t } from "./strings";

/** More different corrections than this are folded into one line. */
const MOST_NOTES = 3;

/** The arithmetic that Python corrected while the reply was written. Equal corrections are said once. */
export function Corrections({ corrections = [] }: { corrections?: ReplyCorrection[] }) {
  const lines = gathered(corrections).map(([{ expression, wrong, right }, count]) => (
    <>
      <strong>
        <Figures text={`${expression} = ${right}`} />
      </strong>{" "}
      <span>
        {t.modelWrote}
        <Figures text={wrong} />
        {t.times(count)}
      </span>
    </>
  ));
  if (lines.length > MOST_NOTES)
    return (
      <Finding kind="corrections" icon="check" title={t.corrections(corrections.length)}>
        <ul>
          {lines.map((line) => (
            <li>{line}</li>
          ))}
        </ul>
      </Finding>
    );
  return (
    <>
      {lines.map((line) => (
        <p class="note corrected">
          <Icon name="check" />
          <span>
            {t.corrected} {line}
          </span>
        </p>
      ))}
    </>
  );
}

function gathered(corrections: ReplyCorrection[]): [ReplyCorrection, number][] {
  const counts = new Map<string, [ReplyCorrection, number]>();
  for (const each of corrections) {
    const key = `${each.expression}=${each.wrong}`;
    counts.set(key, [each, (counts.get(key)?.[1] ?? 0) + 1]);
  }
  return [...counts.values()];
}
