"""Gives a chat's replies its documents. The code that does so is loaded with the first of them."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import TYPE_CHECKING

from tabthink.chat.conversation import documents_in
from tabthink.chat.history import turns
from tabthink.chat.ports import DocumentStore, Json
from tabthink.chat.reply import Prepare
from tabthink.chat.throttle import Throttle
from tabthink.errors import TabthinkError
from tabthink.protocol.codec import decode
from tabthink.protocol.conversation import ChatMessage
from tabthink.protocol.documents import Document, ReadingChoice, ReplySources
from tabthink.reply.replier import Replier
from tabthink.reply.request import Control, Message

if TYPE_CHECKING:
    from tabthink.documents.briefing import Attached
    from tabthink.documents.meaning import Embedder
    from tabthink.documents.search import Search
    from tabthink.documents.shelf import Shelf

#: Seconds between reports of progress. Each sends the page the whole chat, so those of a large table come less often.
_INTERVAL, _INTERVAL_FOR_A_CELL = 0.1, 0.002
#: Seconds between polls of the stop flag.
_GLANCE = 0.02


class MemoryDocuments:
    """The default DocumentStore, which keeps documents in memory."""

    def __init__(self) -> None:
        self._stored: dict[str, tuple[Json, dict[str, str]]] = {}

    async def load_code(self) -> None:
        """Nothing to load: outside the browser, `tabthink.documents` is always importable."""

    async def read(self, document: str) -> Json | None:
        return self._stored[document][0] if document in self._stored else None

    async def reread(self, document: str) -> None:
        """Only the browser has a reader's worker."""

    async def files(self, document: str, room: int) -> dict[str, str]:
        files = self._stored[document][1].items()
        return {name: data for name, data in files if (room := room - len(data) * 3 // 4) >= 0}

    async def add(self, attachment: Json, document: Json, files: dict[str, str]) -> None:
        self._stored.setdefault(attachment["document"], (document, files))

    async def embedder(self) -> "Embedder | None":
        return None

    async def vectors(self, document: str) -> bytes | None:
        return None

    async def keep_vectors(self, document: str, vectors: bytes) -> None:
        """They stay in the index, which is in memory too."""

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

    async def _take(
        self, path: Sequence[ChatMessage], first: int
    ) -> "tuple[list[Attached], Search, list[str]]":
        """`first` is the place of the path's first turn among the model's messages."""
        await self._store.load_code()
        from tabthink.documents.shelf import Shelf

        self._shelf = self._shelf or Shelf(self._read, self._store.reread)
        placed = enumerate(turns(path), first)
        return await self._shelf.take(
            [(turn, file) for turn, each in placed for file in each.attachments or [] if file.document]
        )

    async def asks_each(self, path: Sequence[ChatMessage], choice: ReadingChoice | None) -> bool:
        """Whether the reply will be a table from each file, which would be the same in every attempt."""
        if not documents_in(path):
            return False
        try:
            await self._store.load_code()
        except TabthinkError:
            # The reply will fail for the same cause, and say so.
            return False
        from tabthink.documents.ways import way_of

        files = {
            file.document: file.name for each in path for file in each.attachments or [] if file.document
        }
        named = [Document(2, key, name, []) for key, name in files.items()]
        return ((choice and choice.way) or way_of(path[-1].content, named)) == "each"

    def preparation(
        self, path: Sequence[ChatMessage], replies: Sequence[ChatMessage], *, calls: bool
    ) -> Prepare | None:
        """For the replies that follow `path`, which are all given the same. None if it has no documents."""
        if not documents_in(path):
            return None
        begun = replies[0].sources or ReplySources()
        sources = ReplySources(notes=begun.notes, table=begun.table)
        work: asyncio.Future[list[Message] | None] | None = None
        listeners: list[Callable[[], None]] = []

        def report() -> None:
            if table := sources.table:
                from tabthink.documents.spreadsheet import markdown_of

                reports.interval = max(_INTERVAL, _INTERVAL_FOR_A_CELL * len(table.rows) * len(table.fields))
                for reply in replies:
                    reply.content = markdown_of(table)
            for listener in listeners:
                listener()

        async def brief(replier: Replier, messages: list[Message]) -> list[Message] | None:
            attached, search, sources.missing = await self._take(path, len(messages) - len(turns(path)))
            from tabthink.documents.briefing import Briefing

            search.use(await self._store.embedder(), self._store)
            for reply in replies:
                reply.sources = sources
            choice = replies[0].reading or path[-1].reading or ReadingChoice()
            before = next((each.sources for each in reversed(path) if each.sources), None)
            text = max(((each.reasoning or "") + each.content for each in replies), key=len)
            briefing = Briefing(replier, search, sources, reports.ask, choice, before, calls, text)
            return await briefing.messages(messages, attached)

        async def until_stopped(
            replier: Replier, messages: list[Message], control: Control
        ) -> list[Message] | None:
            task = asyncio.ensure_future(brief(replier, messages))
            try:
                while not task.done() and not control.stop:
                    await asyncio.wait([task], timeout=_GLANCE)
                return task.result() if task.done() else None
            finally:
                task.cancel()
                reports.cancel()
                report()

        async def prepare(
            replier: Replier, messages: list[Message], control: Control, listener: Callable[[], None]
        ) -> list[Message] | None:
            nonlocal work
            listeners.append(listener)
            work = work or asyncio.ensure_future(until_stopped(replier, messages, control))
            return await work

        reports = Throttle(_INTERVAL, report)
        return prepare
