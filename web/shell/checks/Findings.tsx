import "./checks.css";
import { signal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import type { ChatChecking, ChatMessage, ReplySlip } from "../../generated/protocol";
import { TellModel } from "../chat/TellModel";
import { on, onRestart } from "../connection";
import { Formula } from "../markdown/Formula";
import { Icon, type IconName } from "../ui/Icon";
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
          <Finding kind={verdict.verdict} icon={ICONS[verdict.verdict]} title={t.verdicts[verdict.verdict]}>
            <p lang="en">{verdict.detail}</p>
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

function Finding(props: { kind: string; icon: IconName; title: string; children: ComponentChildren }) {
  return (
    <details class={`finding ${props.kind}`}>
      <summary>
        <Icon name={props.icon} />
        {props.title}
        <Icon name="expand" />
      </summary>
      {props.children}
    </details>
  );
}

function listed({ expression, written, right, phase }: ReplySlip) {
  return (
    <li>
      <strong>{figures(`${expression} = ${right}`)}</strong>{" "}
      <span>
        {t.wrote[phase]} {figures(written)}
      </span>
    </li>
  );
}

function figures(text: string) {
  return /[\\{]/.test(text) ? <Formula span={{ kind: "inline", source: text, tex: text }} /> : text;
}
