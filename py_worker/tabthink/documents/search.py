"""Finds passages by keyword, and where there is an embedding model by meaning too."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from tabthink.documents.index import Index
from tabthink.documents.passages import Passage
from tabthink.documents.topics import topics_of
from tabthink.errors import TabthinkError
from tabthink.protocol.documents import Document

if TYPE_CHECKING:
    from tabthink.documents.meaning import Embedder, MeaningIndex, VectorStore

#: Seconds that a question waits for its files' vectors, if keywords have found something already.
PATIENCE = 15
#: A cosine is added to a keyword score, which is scaled so that the best passage has this much.
_KEYWORD_WEIGHT = 0.3


@dataclass(slots=True)
class Found:
    #: Best first.
    passages: list[Passage]
    #: None if there is no embedding model; False if it failed, or has not yet read all the files.
    by_meaning: bool | None = None
    #: No topic of the question occurs, so the passages are only the nearest in meaning.
    loose: bool = False


@dataclass(slots=True)
class Search:
    keywords: Index = field(default_factory=Index)
    meanings: "MeaningIndex | None" = None
    patience: float | None = PATIENCE

    def use(self, embedder: "Embedder | None", store: "VectorStore | None" = None) -> None:
        """Turns search by meaning on or off."""
        if embedder is None:
            self.meanings = None
        elif self.meanings is None:
            from tabthink.documents.meaning import MeaningIndex

            self.meanings = MeaningIndex(embedder, store)

    async def find(
        self,
        documents: Sequence[Document],
        question: str,
        earlier: str = "",
        pages: Sequence[int] = (),
        progress: Callable[[int, int], None] = lambda *_: None,
    ) -> Found:
        for document in documents:
            await self.keywords.add(document)
        scored = self.keywords.search(documents, question, earlier, pages)
        if self.meanings is None:
            return Found([passage for passage, _ in scored])
        with suppress(TimeoutError, TabthinkError):
            async with asyncio.timeout(self.patience if scored else None):
                await self.meanings.add(documents, progress)
            asked = question if topics_of(question) else f"{earlier} {question}"
            return Found(
                _fused(scored, await self.meanings.search(documents, asked, pages)), True, not scored
            )
        return Found([passage for passage, _ in scored], False)


def _fused(scored: list[tuple[Passage, float]], near: list[tuple[Passage, float]]) -> list[Passage]:
    from tabthink.documents.meaning import LEAST_NEARNESS

    passages, scores = {}, defaultdict[object, float](float)
    for passage, score in scored:
        passages[passage.place] = passage
        scores[passage.place] = _KEYWORD_WEIGHT * score / scored[0][1]
    for passage, cosine in near:
        if cosine >= LEAST_NEARNESS or passage.place in passages:
            passages[passage.place] = passage
            # A passage that is not among the nearest counts as the last of them.
            scores[passage.place] += cosine - near[-1][1]
    return sorted(passages.values(), key=lambda passage: -scores[passage.place])
