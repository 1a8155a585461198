import { send } from "./connection";
import { isMeasuring, stopBenchmark } from "./models/benchmark";
import { listing, replying } from "./state";
import { t } from "./strings";

/** Names what holds the model, so that it cannot be replaced or deleted yet, and offers to end that. */
export function Waiting({ what }: { what?: string }) {
  const titleOf = (chat: string) => listing.value?.chats.find(({ id }) => id === chat)?.title;
  const holders = [
    ...replying.value.map((chat) => t.replyIn(titleOf(chat))),
    ...(isMeasuring() ? [t.theBenchmark] : []),
  ];
  if (!holders.length) return null;
  const stopAll = () => {
    for (const chat of replying.value) send({ type: "chat_stop", data: { chat } });
    stopBenchmark();
  };
  return (
    <div class="waiting-for">
      <p role="status">{t.waitingFor(what, holders)}</p>
      <button type="button" class="button small" onClick={stopAll}>
        {t.endNow}
      </button>
    </div>
  );
}
