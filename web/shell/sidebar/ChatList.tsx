import { Fragment } from "preact";
import { listMore } from "../navigation";
import { chatsNote } from "../server";
import { activity, chatInView, listing as newestListing } from "../state";
import { ChatRow } from "./ChatRow";
import { t } from "./strings";

/** How many days before today each period but the last begins. */
const PERIOD_DAYS = [0, 1, 7, 30];

export function ChatList({ onPick }: { onPick: () => void }) {
  const listing = newestListing.value;
  const { running, queued } = activity.value;
  const current = chatInView.value;
  const none = chatsNote() ?? t.none;
  const searching = Boolean(listing?.query.trim());
  if (!listing?.total) {
    return <p class="chat-list empty">{listing ? (searching ? t.noMatch : none) : t.starting}</p>;
  }

  const today = new Date();
  const starts = PERIOD_DAYS.map(
    (days) => +new Date(today.getFullYear(), today.getMonth(), today.getDate() - days),
  );
  const periodOf = (time: number) => t.periods[starts.filter((start) => time < start).length];
  const groups = Map.groupBy(listing.chats, (entry) =>
    searching ? t.found(listing.total) : periodOf(entry.updated),
  );
  return (
    <div class="chat-list">
      {[...groups].map(([heading, entries]) => (
        <Fragment key={searching ? "found" : heading}>
          <h2>{heading}</h2>
          <ul>
            {entries.map((entry) => (
              <ChatRow
                key={entry.id}
                entry={entry}
                current={entry.id === current}
                activity={
                  running.includes(entry.id) ? "running" : queued.includes(entry.id) ? "queued" : null
                }
                onPick={onPick}
              />
            ))}
          </ul>
        </Fragment>
      ))}
      {listing.chats.length < listing.total && (
        <button type="button" class="button quiet small" onClick={listMore}>
          {t.more}
        </button>
      )}
    </div>
  );
}
