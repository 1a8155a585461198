import type { ChatMessage } from "../../generated/protocol";
import { Corrections } from "../checks/Corrections";
import { FailureText } from "../FailureText";
import { Icon } from "../ui/Icon";
import { t } from "./strings";

/** Why a reply is not whole, if it is not and has no failure to tell of. */
export function endingOf({ state, content, attempt, notices }: ChatMessage): string | undefined {
  if (attempt?.spared) return t.spared;
  if (state === "length" && content && notices?.some(({ kind }) => kind === "loop")) return t.looped;
  if (state === "stop" && !content.trim()) return t.noAnswer;
  return state && (t.endings as Partial<Record<string, string>>)[state];
}

/** What befell a reply: what it was not shown, how it was steered, and how it ended. */
export function ReplyNotes({ message }: { message: ChatMessage }) {
  const dropped = message.stats?.droppedMessages;
  const ending = endingOf(message);
  const notes = new Set(message.notices?.map(({ kind, text }) => t.notices[kind] ?? text));
  if (dropped) notes.add(t.dropped(dropped));
  return (
    <>
      {[...notes].map((note) => (
        <p key={note} class="note">
          <Icon name="info" />
          {note}
        </p>
      ))}
      <Corrections corrections={message.corrections} />
      {ending && (
        <p class={message.state === "interrupted" ? "note" : "note warning"}>
          <Icon name={message.state === "interrupted" ? "pause" : "alert"} />
          {ending}
        </p>
      )}
      {message.failure && (
        <div class="notice danger">
          <FailureText failure={message.failure} />
        </div>
      )}
    </>
  );
}
