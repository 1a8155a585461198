"""Gives a chat's replies its documents. The code that does so is loaded with the first of them."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import TYPE_CHECKING

from tabthink.chat.conversation import documents_in
from tabthink.chat.history import turns
from tabthink.chat.ports import DocumentStore, Json
from tabthink.chat.reply import Prepare
from tabthink.protocol.codec import decode
from tabthink.protocol.conversation import ChatMessage
from tabthink.protocol.documents import Document, ReplySources
from tabthink.reply.replier import Replier
from tabthink.reply.request import Control, Message

if TYPE_CHECKING:
    from tabthink.documents.shelf import Shelf


class MemoryDocuments:
    """A DocumentStore for a worker that is given none."""

    def __init__(self) -> None:
        self._stored: dict[str, tuple[Json, dict[str, str]]] = {}

    async def load_code(self) -> None:
        """Outside the browser, it is installed."""

    async def read(self, document: str) -> Json | None:
        return self._stored[document][0] if document in self._stored else None

    async def reread(self, document: str) -> None:
        """Only the browser has a reader's worker."""

    async def files(self, document: str, room: int) -> dict[str, str]:
        files = self._stored[document][1].items()
        return {name: data for name, data in files if (room := room - len(data) * 3 // 4) >= 0}

    async def add(self, attachment: Json, document: Json, files: dict[str, str]) -> None:
        self._stored.setdefault(attachment["document"], (document, files))

    async def hold(self, documents: Sequence[str]) -> Callable[[], None]:
        """Nothing removes a document from here."""
        return lambda: None

    async def set_aside(self, documents: Sequence[str]) -> Callable[[], Awaitable[None]]:
        copies = {key: self._stored[key] for key in documents if key in self._stored}

        async def put_back() -> None:
            self._stored |= copies

        return put_back


class ChatDocuments:
    def __init__(self, store: DocumentStore) -> None:
        self._store = store
        self._shelf: Shelf | None = None

    async def _read(self, document: str) -> Document | None:
        stored = await self._store.read(document)
        return None if stored is None else decode(Document, stored, "document", code="bad_document")

    def preparation(
        self, path: Sequence[ChatMessage], replies: Sequence[ChatMessage], *, calls: bool
    ) -> Prepare | None:
        """For the replies that follow `path`, which are all given the same. None if it has no documents."""
        if not documents_in(path):
            return None
        sources = ReplySources(notes=replies[0].sources.notes if replies[0].sources else None)
        work: asyncio.Future[list[Message]] | None = None
        listeners: list[Callable[[], None]] = []

        def on_change() -> None:
            for listener in listeners:
                listener()

        async def brief(replier: Replier, messages: list[Message], control: Control) -> list[Message]:
            await self._store.load_code()
            from tabthink.documents.briefing import Briefing
            from tabthink.documents.shelf import Shelf

            self._shelf = self._shelf or Shelf(self._read, self._store.reread)
            said = turns(path)
            placed = enumerate(said, len(messages) - len(said))
            wanted = [
                (turn, file) for turn, each in placed for file in each.attachments or [] if file.document
            ]
            attached, index, sources.missing = await self._shelf.take(wanted)
            for reply in replies:
                reply.sources = sources
            begun = max(((each.reasoning or "") + each.content for each in replies), key=len)
            briefing = Briefing(replier, index, sources, control, on_change, calls, begun)
            return await briefing.messages(messages, attached)

        async def prepare(
            replier: Replier, messages: list[Message], control: Control, listener: Callable[[], None]
        ) -> list[Message]:
            nonlocal work
            listeners.append(listener)
            work = work or asyncio.ensure_future(brief(replier, messages, control))
            return await work

        return prepare
