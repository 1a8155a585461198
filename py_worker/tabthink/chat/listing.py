"""The list of chats that the page asked for, kept current."""

import asyncio
from collections.abc import Callable

from tabthink.chat.holder import Holder
from tabthink.chat.ports import Store
from tabthink.chat.records import UNINDEXED
from tabthink.errors import TabthinkError
from tabthink.protocol.chats import ChatEntry, ChatList, ChatListing
from tabthink.protocol.codec import encode
from tabthink.protocol.message import Event


class Listing:
    def __init__(
        self, store: Store, holder: Holder, post: Callable[[Event], None], on_unindexed: Callable[[str], None]
    ) -> None:
        """`on_unindexed` is told of each stored chat whose last reply is not yet in the text for searching."""
        self._on_unindexed = on_unindexed
        self.asked: ChatList | None = None
        self._store = store
        self._holder = holder
        self._post = post
        self._stale = False
        self._working = False

    async def refresh(self) -> None:
        """Posts the list. Calls that arrive meanwhile share one more pass."""
        self._stale = True
        if self._working:
            return
        self._working = True
        try:
            while self._stale and self.asked is not None:
                self._stale = False
                await self._list(self.asked)
        finally:
            self._working = False

    async def _list(self, asked: ChatList) -> None:
        terms = asked.query.lower().split()
        found: dict[str, str] = {}
        heads, failure = {}, None
        try:
            searching = self._store.search(terms) if terms else asyncio.sleep(0, found)
            found, stored = await asyncio.gather(searching, self._store.heads())
            # Heads stay undecoded: the list needs three fields, and one bad chat must not hide the others.
            heads = {head["id"]: head for head in stored}
        except TabthinkError as error:
            failure = error
        heads |= {chat: encode(held.conversation.head) for chat, held in self._holder.held.items()}
        entries = []
        for chat, head in heads.items():
            if head.get(UNINDEXED):
                self._on_unindexed(chat)
            title = head.get("title", "")
            in_title = not terms or all(term in title.lower() for term in terms)
            if in_title or chat in found:
                entries.append(
                    ChatEntry(chat, title, head.get("updated", 0), None if in_title else found[chat])
                )
        entries.sort(key=lambda entry: entry.updated, reverse=True)
        self._post(ChatListing(asked.query, len(entries), entries[: max(asked.limit, 0)]))
        if failure is not None and not self._holder.held:
            raise failure
