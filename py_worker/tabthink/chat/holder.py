"""The chats that this tab is writing: their locks, and what is not yet saved."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from tabthink.chat.conversation import Conversation, documents_in
from tabthink.chat.ports import DocumentStore, Store, Tabs
from tabthink.chat.records import from_record, to_record
from tabthink.errors import TabthinkError

#: Long enough for another tab's rename to finish. Only a reply holds a lock for longer.
LOCK_WAIT = 1.0
#: Stands for the head among the ids of changed messages.
HEAD = 0


@dataclass(slots=True)
class HeldChat:
    """A chat whose lock this tab holds. Its copy in memory is ahead of the store by `changed`."""

    conversation: Conversation
    release: Callable[[], None]
    users: int = 1
    changed: set[int] = field(default_factory=set)
    failure: TabthinkError | None = None
    saving: asyncio.Lock = field(default_factory=asyncio.Lock)
    #: Stores the documents that were deleted with it, which must succeed before it is saved again.
    put_back: Callable[[], Awaitable[None]] | None = None
    #: The documents that it has a hold on, and the functions that end those holds.
    documents: set[str] = field(default_factory=set)
    document_releases: list[Callable[[], None]] = field(default_factory=list)


class Holder:
    """A chat stays held while it has a user or an unsaved change, so a failed save loses nothing."""

    def __init__(
        self, store: Store, tabs: Tabs, documents: DocumentStore, on_failure_change: Callable[[], None]
    ) -> None:
        self._store = store
        self._tabs = tabs
        self._documents = documents
        self._on_failure_change = on_failure_change
        self.held: dict[str, HeldChat] = {}

    async def read(self, chat: str) -> Conversation | None:
        """A held chat is returned without yielding to the event loop."""
        if chat in self.held:
            return self.held[chat].conversation
        record = await self._store.read(chat)
        return record and from_record(record)

    async def require(self, chat: str) -> Conversation:
        if (conversation := await self.read(chat)) is None:
            raise TabthinkError("no_such_chat", "This chat is not stored in this browser.")
        return conversation

    async def lock(self, chat: str, wait: float = LOCK_WAIT) -> Callable[[], None]:
        if (release := await self._tabs.lock(chat, wait)) is None:
            raise TabthinkError(
                "chat_locked",
                "Another tab is writing in this chat.",
                "Wait for it, or stop the reply there.",
                params={"chat": chat},
            )
        return release

    async def take(self, chat: str, wait: float = LOCK_WAIT) -> HeldChat:
        """Holds a stored chat until `put`. Calls for one chat must not overlap."""
        if (held := self.held.get(chat)) is not None:
            held.users += 1
            return held
        release = await self.lock(chat, wait)
        try:
            conversation = await self.require(chat)
        except Exception:
            release()
            raise
        # The lock was free, so whoever was writing a reply is gone.
        cut = {message.id for message in conversation.mark_cut()}
        self.held[chat] = HeldChat(conversation, release, changed=cut)
        return self.held[chat]

    async def adopt(self, conversation: Conversation) -> HeldChat:
        """Holds a chat that is not in the store, until `put`."""
        chat = conversation.head.id
        changed = {message.id for message in conversation.messages}
        self.held[chat] = HeldChat(conversation, await self.lock(chat), changed=changed)
        return self.held[chat]

    async def put(self, held: HeldChat) -> None:
        held.users -= 1
        await self.save(held)

    async def save(self, held: HeldChat, *, listed: bool = True) -> None:
        """Records any failure on `held`. Only with `listed` are the search text and the chat lists updated."""
        chat = held.conversation.head.id
        async with held.saving:
            changed, held.changed = held.changed, set()
            if changed:
                try:
                    await self._secure_documents(held)
                    await self._store.write([to_record(held.conversation, changed - {HEAD}, indexed=listed)])
                except TabthinkError as error:
                    held.changed |= changed
                    self._note(held, error)
                else:
                    self._note(held, None)
                    self._tabs.tell(chat, listed)
            if not held.users and not held.changed and self.held.get(chat) is held:
                del self.held[chat]
                for release in (*held.document_releases, held.release):
                    release()

    async def _secure_documents(self, held: HeldChat) -> None:
        """Until the chat is saved, nothing in the store shows that its documents are needed."""
        if unheld := set(documents_in(held.conversation.messages)) - held.documents:
            held.document_releases.append(await self._documents.hold(sorted(unheld)))
            held.documents |= unheld
        if held.put_back:
            await held.put_back()
            held.put_back = None

    async def delete(self, held: HeldChat) -> None:
        """Takes the chat out of the store, with its unsaved changes."""
        chat = held.conversation.head.id
        async with held.saving:
            await self._store.delete(chat)
            held.changed.clear()
            self._note(held, None)
        self._tabs.tell(chat, True)

    def _note(self, held: HeldChat, failure: TabthinkError | None) -> None:
        before, held.failure = held.failure, failure
        if (before is None) != (failure is None):
            self._on_failure_change()
