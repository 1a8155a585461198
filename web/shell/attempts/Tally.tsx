import "./attempts.css";
import type { ComponentChildren } from "preact";
import type { AttemptTally } from "../../generated/protocol";
import { Figures } from "../checks/Figures";
import { send } from "../connection";
import { Icon } from "../ui/Icon";
import { t } from "./strings";

interface Props {
  chat: string;
  tally: AttemptTally;
  /** The attempt in view. */
  shown: number;
  readOnly: boolean;
}

/** How a round of attempts voted, in a line that opens to show each answer and who gave it. */
export function Tally({ chat, tally, shown, readOnly }: Props) {
  const { outcome, groups, writing, spared, unanswered } = tally;
  const all = [...groups.flatMap(({ members }) => members), ...writing, ...spared, ...unanswered].sort(
    (a, b) => a - b,
  );
  const [leader] = groups;
  const count = outcome === "writing" ? all.length - writing.length : leader.members.length;
  const namesAnswer = outcome !== "writing" && outcome !== "tied" && outcome !== "contradicted";
  const dotOf = (id: number) => {
    if (writing.includes(id)) return "writing";
    if (leader?.members.includes(id) && leader.verdict !== "contradicted") return "leading";
    return spared.includes(id) || unanswered.includes(id) ? "silent" : "other";
  };

  const row = (label: ComponentChildren, members: number[], note?: string) =>
    members.length > 0 && (
      <li>
        <span class="tally-label">
          {label} {note && <span class="muted">{note}</span>}
        </span>
        {members.map((id) => (
          <button
            type="button"
            class="attempt"
            data-repeats
            aria-label={t.show(all.indexOf(id) + 1)}
            aria-current={id === shown}
            aria-disabled={readOnly}
            onClick={() => !readOnly && send({ type: "chat_select", data: { chat, message: id } })}
          >
            #{all.indexOf(id) + 1}
          </button>
        ))}
      </li>
    );

  return (
    <details class={`finding tally ${outcome === "contradicted" ? outcome : `tally-${outcome}`}`}>
      <summary>
        <span class="dots" aria-hidden="true">
          {all.map((id) => (
            <i class={dotOf(id)} />
          ))}
        </span>
        <span>
          {t.outcomes[outcome](count, all.length)}
          {namesAnswer && <Figures text={leader.answer} />}
          {outcome === "writing" && leader && !leader.verdict && (
            <>
              {t.soFar(leader.members.length)}
              <Figures text={leader.answer} />
            </>
          )}
        </span>
        <Icon name="expand" />
      </summary>
      <ul>
        {groups.map(({ answer, members, verdict }) =>
          row(
            <strong>
              <Figures text={answer} />
            </strong>,
            members,
            verdict && t.verdicts[verdict],
          ),
        )}
        {row(t.writing, writing)}
        {row(t.unanswered, unanswered)}
        {row(t.spared, spared)}
        {outcome !== "confirmed" && <li class="muted">{t.caveat}</li>}
      </ul>
    </details>
  );
}
