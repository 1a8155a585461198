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
  const { outcome, groups, writing, spared, unanswered, cut } = tally;
  const silent = [...spared, ...unanswered, ...cut];
  const all = [...groups.flatMap(({ members }) => members), ...writing, ...silent].sort((a, b) => a - b);
  const leader = groups.at(0);
  const open = outcome === "writing" || outcome === "cut";
  const count = { writing: all.length - writing.length, cut: cut.length }[outcome as string];
  const namesAnswer = !open && outcome !== "tied" && outcome !== "contradicted";
  const dotOf = (id: number) => {
    if (writing.includes(id)) return "writing";
    if (leader?.members.includes(id) && leader.verdict !== "contradicted") return "leading";
    return silent.includes(id) ? "silent" : "other";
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
          {t.outcomes[outcome](count ?? leader?.members.length ?? 0, all.length)}
          {namesAnswer && leader && <Figures text={leader.answer} />}
          {open && leader && !leader.verdict && (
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
        {row(t.cut, cut)}
        {row(t.unanswered, unanswered)}
        {row(t.spared, spared)}
        {leader && outcome !== "confirmed" && <li class="muted">{t.caveat}</li>}
      </ul>
    </details>
  );
}
