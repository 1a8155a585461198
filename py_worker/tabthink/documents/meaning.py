"""Search by meaning. Each sentence has a vector, and a passage is as near to a question as its nearest sentence.

One vector for a whole passage would lose the one sentence that matters among those around it.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from tabthink.documents.passages import Passage, passages_of
from tabthink.documents.tasks import take_turns
from tabthink.protocol.documents import Document

#: Sentences in one call of the model.
BATCH = 32
#: A passage whose cosine is lower than this has nothing to do with the question. A higher one may not either.
LEAST_NEARNESS = 0.25
#: A heading or a clause's number, shorter than this, is read with the sentence after it.
_SHORTEST = 20
_SENTENCE_END = re.compile(r"(?<=[.!?।؟])\s+|(?<=[。！？])|\n\s*\n|(?<=\|)\n")
_RESULTS = 60


class Embedder(Protocol):
    async def embed(self, texts: Sequence[str]) -> tuple[bytes, list[int]]:
        """A float32 vector of length 1 for each text, end to end; and each text's tokens."""


class VectorStore(Protocol):
    """Keeps a document's vectors for later visits. They are only a cache, so neither call fails."""

    async def vectors(self, document: str) -> bytes | None: ...

    async def keep_vectors(self, document: str, vectors: bytes) -> None: ...


class MeaningIndex:
    def __init__(self, embedder: Embedder, store: VectorStore | None = None) -> None:
        self._embedder, self._store = embedder, store
        #: By sentence, in float16. Files that read alike share most of theirs.
        self._vectors: dict[str, bytes] = {}
        #: Of each document: the passage of each sentence, and their vectors.
        self._ready: dict[str, tuple[list[Passage], NDArray[np.float16]]] = {}

    async def add(self, documents: Sequence[Document], progress: Callable[[int, int], None]) -> None:
        """`progress` counts sentences. If this is cancelled, the next call goes on from there."""
        waiting = []
        for document in documents:
            if document.id not in self._ready:
                sentences = []
                for passage in passages_of(document):
                    sentences += [(passage, text) for text in _sentences_of(passage)]
                    await take_turns()
                waiting.append((document, sentences))
        done, total = 0, sum(len(sentences) for _, sentences in waiting)
        for document, sentences in waiting:
            if not (data := await self._store.vectors(document.id) if self._store else None):
                # Sentences of like length need less padding.
                texts = sorted({text for _, text in sentences} - self._vectors.keys(), key=len)
                for at in range(0, len(texts), BATCH):
                    progress(done + len(sentences) - len(texts) + at, total)
                    batch = texts[at : at + BATCH]
                    vectors = (await self._embed(batch)).astype(np.float16)
                    self._vectors.update(zip(batch, (each.tobytes() for each in vectors), strict=True))
                data = b"".join(self._vectors[text] for _, text in sentences)
                if self._store:
                    await self._store.keep_vectors(document.id, data)
            matrix = np.frombuffer(data, np.float16).reshape(len(sentences), -1 if sentences else 0)
            self._ready[document.id] = [passage for passage, _ in sentences], matrix
            done += len(sentences)

    async def search(
        self, documents: Sequence[Document], question: str, pages: Sequence[int] = ()
    ) -> list[tuple[Passage, float]]:
        """The nearest passages with their cosines, nearest first."""
        (wanted,) = await self._embed([question])
        nearest: dict[Passage, float] = {}
        for passages, matrix in (self._ready[document.id] for document in documents):
            cosines = (matrix @ wanted).tolist() if passages else []
            for passage, cosine in zip(passages, cosines, strict=True):
                if cosine > nearest.get(passage, 0) and (not pages or passage.page in pages):
                    nearest[passage] = cosine
            await take_turns()
        return sorted(nearest.items(), key=lambda each: -each[1])[:_RESULTS]

    async def _embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        return np.frombuffer((await self._embedder.embed(texts))[0], np.float32).reshape(len(texts), -1)


def _sentences_of(passage: Passage) -> Iterator[str]:
    """Stored vectors follow this order, so a change here needs a new version of them (web/worker/documents.ts)."""
    # A table's rows are figures and names, which keywords find better.
    if passage.document.sections[passage.section].profile:
        return
    text = ""
    for part in _SENTENCE_END.split(passage.body):
        text = " ".join(f"{text} {part}".split())
        if len(text.encode("utf-8", "replace")) >= _SHORTEST:
            yield text
            text = ""
    if text:
        yield text
