import { useMemo } from "preact/hooks";
import type { ChatMessage } from "../../generated/protocol";
import { t as attempts } from "../attempts/strings";
import { Tally } from "../attempts/Tally";
import { Findings } from "../checks/Findings";
import { slipsIn } from "../checks/Slip";
import { type Asking, askForReply } from "../drafts/sending";
import { Markdown } from "../markdown/Markdown";
import { RunsOf } from "../run/Running";
import { ServerSilence } from "../server";
import { activity, unfinished } from "../state";
import { CopyButton } from "../ui/CopyButton";
import { Icon, IconButton, type IconName } from "../ui/Icon";
import { documentViews } from "./Attached";
import { offerComposer } from "./focus";
import { ReplyNotes } from "./ReplyNotes";
import type { StepProps } from "./step";
import { t } from "./strings";
import { Thinking } from "./Thinking";
import { Versions } from "./Versions";

const CONTINUABLE: ChatMessage["state"][] = ["length", "interrupted", "timeout", "cut", "error"];

export function Reply(props: StepProps) {
  const { chat, step, last, canAsk, away } = props;
  const { message } = step;
  const live = unfinished(message);
  const { Sources, Results } = (message.sources && documentViews()) || {};
  const table = message.sources?.table;
  const thought = message.reasoning?.trim();
  const runs = useMemo(
    () => ({ id: message.id, runs: message.runs, calls: message.calls }),
    [message.id, message.runs, message.calls],
  );

  // Attempts that were cut short go on together, whichever of the round is in view.
  const cut = CONTINUABLE.includes(message.state)
    ? message.id
    : step.tally?.outcome === "cut" && step.tally.cut[0];

  function ask(type: Asking) {
    askForReply(type, chat, (type === "chat_continue" && cut) || message.id);
    // The button goes away while the reply runs.
    offerComposer();
  }

  const worded = (type: Asking, icon: IconName, label: string, look: string) => (
    <button type="button" class={`button small ${look}`} disabled={!canAsk} onClick={() => ask(type)}>
      <Icon name={icon} />
      {label}
    </button>
  );

  return (
    <article class="message assistant" aria-label={t.speakers.assistant} aria-busy={live}>
      {Results && message.sources && <Results sources={message.sources} live={live} />}
      {thought && <Thinking key={`thought ${message.id}`} message={message} away={away} />}
      {message.content && !table && (
        <RunsOf.Provider value={runs}>
          <Markdown
            key={message.id}
            text={message.content}
            open={live}
            slips={slipsIn(message, "answering")}
          />
        </RunsOf.Provider>
      )}
      {message.state === "queued" && <Queued chat={chat} />}
      {message.state === "running" && !table && (message.calling || (!thought && !message.content)) && (
        <p class="note">
          <span class="pulse" />
          {message.calling ? t.calling : t.reading}
        </p>
      )}
      {message.state === "running" && !props.readOnly && (
        <ServerSilence written={(message.reasoning?.length ?? 0) + message.content.length} />
      )}
      {Sources && message.sources && <Sources {...props} sources={message.sources} />}
      <ReplyNotes message={message} />
      {step.tally && <Tally chat={chat} tally={step.tally} shown={message.id} readOnly={props.readOnly} />}
      <Findings chat={chat} message={message} last={last} />
      <div class="actions">
        <Versions {...props} />
        {last && cut && worded("chat_continue", "play", t.continue, "primary")}
        {last && !live && worded("chat_regenerate", "redo", t.regenerate, "quiet")}
        {last &&
          (message.state ?? "stop") === "stop" &&
          !message.attempt &&
          !table &&
          worded("chat_double_check", "tally", attempts.doubleCheck, "quiet")}
        {!last && (
          <IconButton
            icon="redo"
            label={t.rewrite}
            disabled={!canAsk}
            onClick={() => ask("chat_regenerate")}
          />
        )}
        {(message.content || thought) && <CopyButton text={message.content || (thought ?? "")} />}
        <Stats message={message} />
      </div>
    </article>
  );
}

function Queued({ chat }: { chat: string }) {
  const ahead = Math.max(0, activity.value.queued.indexOf(chat));
  return (
    <p class="note">
      <span class="pulse waiting" />
      {t.queued(ahead)}
    </p>
  );
}

function Stats({ message: { stats, model } }: { message: ChatMessage }) {
  if (!stats?.tokens) return null;
  const first = stats.firstTokenSeconds;
  const parts = [
    // The owner's name is in the tooltip.
    model?.replace(/^[^ ]*\//, ""),
    t.tokens(stats.tokens),
    stats.tps > 0 && t.speed(stats.tps.toFixed(stats.tps < 100 ? 1 : 0)),
    stats.promptTokens && t.cached(stats.cachedTokens ?? 0),
    first !== undefined && t.firstToken(first.toFixed(first < 1 ? 2 : 1)),
  ];
  return (
    <span
      class="stats"
      title={[model, stats.promptTokens && t.prompt(stats.promptTokens)].filter(Boolean).join(" · ")}
    >
      {parts.filter(Boolean).join(" · ")}
    </span>
  );
}
