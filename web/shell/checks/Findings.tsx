import { signal } from "@preact/signals";
import type { ChatChecking, ChatMessage, ReplySlip, ReplyVerdict } from "../../generated/protocol";
import { TellModel } from "../chat/TellModel";
import { on, onRestart } from "../connection";
import { language } from "../language";
import { inChinese } from "./details";
import { Figures } from "./Figures";
import { Finding } from "./Finding";
import { t } from "./strings";

const ICONS = { confirmed: "check", contradicted: "close", incomplete: "alert", unchecked: "info" } as const;

const checking = signal<ChatChecking | null>(null);
on("chat_checking", (event) => {
  checking.value = event;
});
onRestart(() => {
  checking.value = null;
});

interface Props {
  chat: string;
  message: ChatMessage;
  /** Only of the last reply would the model know which answer a finding is about. */
  last: boolean;
}

/** What Python found in a reply. */
export function Findings({ chat, message: { id, check }, last }: Props) {
  const pending = checking.value?.chat === chat && checking.value.message === id;
  const { slips = [], verdict } = check ?? {};
  return (
    <>
      {slips.length > 0 && (
        <Finding kind="slips" icon="alert" title={t.slips(slips.length)}>
          <ul>{slips.map(listed)}</ul>
        </Finding>
      )}
      <div class="verdict" aria-live={last ? "polite" : undefined}>
        {verdict && (
          <Finding
            kind={verdict.verdict}
            icon={ICONS[verdict.verdict]}
            title={t.verdicts[verdict.verdict]}
            formula={verdict.worked}
          >
            <Detail verdict={verdict} />
          </Finding>
        )}
        {verdict?.retort && last && <TellModel label={t.tell} text={verdict.retort} />}
        {!verdict && pending && (
          <p class="note" aria-live="off">
            <span class="pulse" />
            {t.checking}
          </p>
        )}
      </div>
    </>
  );
}

function Detail({ verdict: { verdict, detail, code, params } }: { verdict: ReplyVerdict }) {
  const chinese = language.value !== "en" && inChinese(verdict, code, params);
  return chinese ? <p>{chinese}</p> : <p lang="en">{detail}</p>;
}

function listed({ expression, written, right, phase }: ReplySlip) {
  return (
    <li>
      <strong>
        <Figures text={`${expression} = ${right}`} />
      </strong>{" "}
      <span>
        {t.wrote[phase]} <Figures text={written} />
      </span>
    </li>
  );
}
