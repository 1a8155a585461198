"""Serialises one tab's commands on the stored chats."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress

from tabthink.chat.conversation import Conversation
from tabthink.chat.holder import HEAD, HeldChat, Holder
from tabthink.chat.listing import Listing
from tabthink.chat.ports import DocumentStore, Store, Tabs
from tabthink.chat.view import View
from tabthink.chat.writing import Writing
from tabthink.errors import TabthinkError
from tabthink.protocol.chats import ChatActivity
from tabthink.protocol.conversation import ChatFailure
from tabthink.protocol.message import Event


class Coordinator:
    """Keeps the page's view, list and activity up to date, whichever tab makes a change."""

    def __init__(
        self,
        store: Store,
        tabs: Tabs,
        documents: DocumentStore,
        post: Callable[[Event], None],
        spawn: Callable[[Awaitable[None]], None],
    ) -> None:
        self.store = store
        self.tabs = tabs
        self.post = post
        self.spawn = spawn
        #: Held around `open` and `editing`, so that commands take effect in the order sent.
        self.order = asyncio.Lock()
        self.holder = Holder(store, tabs, documents, self.report)
        self.view = View(post)
        self.listing = Listing(store, self.holder, post, lambda chat: spawn(self._index(chat)))
        #: The running and queued replies by chat, oldest first. A chat has at most one.
        self.replies: dict[str, Writing] = {}
        self._followed: set[str] = set()
        self._reported = ChatActivity([], [], [], None)
        tabs.listen(self._hear)

    async def open(self, chat: str | None) -> None:
        """Puts `chat` in view. A reply whose writer is gone is marked as cut; a live one is followed."""
        self.view.focus(chat)
        if chat is None:
            return
        conversation = await self.holder.read(chat)
        elsewhere = (
            conversation is not None and chat not in self.holder.held and bool(conversation.unfinished())
        )
        if elsewhere and chat not in self._followed:
            try:
                held = await self.holder.take(chat, wait=0)
            except TabthinkError as error:
                if error.code != "chat_locked":
                    raise
                self._followed.add(chat)
                self.spawn(self._follow(chat))
            else:
                await self.holder.put(held)
                conversation, elsewhere = held.conversation, False
        self.view.show(chat, conversation, elsewhere=elsewhere)

    @asynccontextmanager
    async def editing(self, chat: str | Conversation) -> AsyncIterator[HeldChat]:
        """Holds a stored chat, or a new one. What is noted in `changed` is then saved and shown."""
        held = await (self.holder.take(chat) if isinstance(chat, str) else self.holder.adopt(chat))
        try:
            yield held
        finally:
            await self.holder.put(held)
            self.announce(held.conversation)

    def announce(self, conversation: Conversation) -> None:
        self.view.show(conversation.head.id, conversation)
        self.report()
        self.spawn(self.listing.refresh())

    def report(self) -> None:
        """Posts the activity, if it changed."""
        queued = [chat for chat, writing in self.replies.items() if writing.queued]
        failures = {chat: held.failure for chat, held in self.holder.held.items() if held.failure}
        activity = ChatActivity(
            running=[chat for chat in self.replies if chat not in queued],
            queued=queued,
            unsaved=list(failures),
            failure=next(map(ChatFailure.of, failures.values()), None),
        )
        if activity != self._reported:
            self._reported = activity
            self.post(activity)

    async def _index(self, chat: str) -> None:
        """Indexes a reply whose tab was closed, for search. A chat that is locked or unreadable is left as it is."""
        async with self.order:
            with suppress(TabthinkError):
                held = await self.holder.take(chat, wait=0)
                held.changed.add(HEAD)
                await self.holder.put(held)
                self.announce(held.conversation)

    async def _follow(self, chat: str) -> None:
        """Waits for the writing tab's lock, which is released even if that tab crashes."""
        try:
            if release := await self.tabs.lock(chat, None):
                release()
        finally:
            self._followed.discard(chat)
        await self._reopen(chat)

    def _hear(self, chat: str, listed: bool) -> None:
        self.spawn(self._reopen(chat))
        if listed:
            self.spawn(self.listing.refresh())

    async def _reopen(self, chat: str) -> None:
        async with self.order:
            if chat == self.view.chat:
                await self.open(chat)
