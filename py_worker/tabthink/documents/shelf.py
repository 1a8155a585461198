"""The documents of the chat that was asked last, kept in memory with their indexes."""

from collections.abc import Awaitable, Callable, Sequence

from tabthink.documents.briefing import Attached
from tabthink.documents.migration import without_figures
from tabthink.documents.scope import with_distinct_names
from tabthink.documents.search import Search
from tabthink.protocol.conversation import Attachment
from tabthink.protocol.documents import Document


class Shelf:
    def __init__(
        self, read: Callable[[str], Awaitable[Document | None]], reread: Callable[[str], Awaitable[None]]
    ) -> None:
        """`reread` has a stored document of version 1 read again, and stores the result in its place."""
        self._read, self._reread = read, reread
        self._documents: dict[str, Document] = {}
        self._search = Search()

    async def take(
        self, wanted: Sequence[tuple[int, Attachment]]
    ) -> tuple[list[Attached], Search, list[str]]:
        """The stored documents, each once, at its first turn; their search; and the names of those not stored."""
        if self._documents.keys() - {file.document for _, file in wanted}:
            self._documents, self._search = {}, Search()
        documents, search = self._documents, self._search
        turns: dict[str, int] = {}
        missing = []
        for turn, file in wanted:
            key = file.document or ""
            if document := documents.get(key) or await self._current(key):
                documents.setdefault(key, document)
                turns.setdefault(key, turn)
            else:
                missing.append(file.name)
        distinct = with_distinct_names([documents[key] for key in turns])
        return [Attached(document, turns[document.id]) for document in distinct], search, missing

    async def _current(self, key: str) -> Document | None:
        document = await self._read(key)
        if document and document.version == 1:
            await self._reread(key)
            document = await self._read(key)
        return without_figures(document) if document and document.version == 1 else document
