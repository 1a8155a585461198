"""The keyword index of some documents: SQLite's FTS5, ranked by BM25."""

import asyncio
import sqlite3
import weakref
from collections import defaultdict
from collections.abc import Iterable, Sequence

from tabthink.documents.passages import Passage, passages_of
from tabthink.documents.tasks import take_turns
from tabthink.documents.terms import stems_of, terms_of
from tabthink.documents.topics import KINDS, topics_of
from tabthink.protocol.documents import Document

#: A long question is searched by its last characters, and by their rarest terms.
QUESTION_LIMIT, TERM_LIMIT = 2000, 64
RESULTS = 60
#: How much the question before counts, for a follow-up such as "And when was that?".
EARLIER_WEIGHT = 0.4
#: How much its other words count, such as "against" and "many".
_COMMON_WEIGHT = 0.6


class Index:
    def __init__(self) -> None:
        self._passages: list[Passage] = []
        self._adding = asyncio.Lock()
        #: The rows of each document so far, in order.
        self._rows: dict[str, list[int]] = defaultdict(list)
        self._complete: set[str] = set()
        self._database = sqlite3.connect(":memory:", check_same_thread=False)
        weakref.finalize(self, self._database.close)
        self._database.executescript("""
            CREATE VIRTUAL TABLE passages USING fts5(terms, content='', tokenize='ascii');
            CREATE VIRTUAL TABLE vocabulary USING fts5vocab(passages, row);
        """)

    async def add(self, document: Document) -> None:
        """Does nothing for a document that it has. If it is cancelled, the next call goes on from there."""
        async with self._adding:
            if document.id in self._complete:
                return
            rows = self._rows[document.id]
            for count, passage in enumerate(passages_of(document)):
                if count == len(rows):
                    row = len(self._passages), terms_of(passage.body)
                    self._database.execute("INSERT INTO passages(rowid, terms) VALUES (?, ?)", row)
                    rows.append(row[0])
                    self._passages.append(passage)
                await take_turns()
            self._database.commit()
            self._complete.add(document.id)

    def search(
        self, documents: Sequence[Document], question: str, earlier: str = "", pages: Sequence[int] = ()
    ) -> list[tuple[Passage, float]]:
        """The best passages of `documents` with their scores, best first. None if no topic of the question occurs."""
        rows = {row for document in documents for row in self._rows[document.id]}
        if pages:
            rows = {row for row in rows if self._passages[row].page in pages}
        topics, before = (topics_of(text[-QUESTION_LIMIT:]) for text in (question, earlier))
        # "Contract" alone is no match in a folder of contracts, if the question has other topics.
        topics = [word for word in topics if word.lower() not in KINDS] or topics
        stems = {" AND ".join(_quoted(stem)) for word in topics or before for stem in stems_of(word)}
        if not any(row in rows for stem in stems for (row,) in self._matches("rowid", stem)):
            return []
        scores: dict[int, float] = defaultdict(float)
        for words, weight in ((topics, 1), (before, EARLIER_WEIGHT)):
            for row, score in self._scores(_terms(words)):
                if row in rows:
                    scores[row] += weight * score
        # The question's other words only rank passages that its topics have found.
        for row, score in self._scores(_terms([question[-QUESTION_LIMIT:]]) - _terms(topics)):
            if row in scores:
                scores[row] += _COMMON_WEIGHT * score
        best = sorted(scores, key=scores.__getitem__, reverse=True)[:RESULTS]
        return [(self._passages[row], scores[row]) for row in best]

    def _matches(self, columns: str, query: str) -> sqlite3.Cursor:
        return self._database.execute(f"SELECT {columns} FROM passages WHERE passages MATCH ?", [query])

    def _scores(self, terms: set[str]) -> Iterable[tuple[int, float]]:
        counted = sorted(
            (count, term)
            for term in terms
            for (count,) in self._database.execute("SELECT doc FROM vocabulary WHERE term = ?", [term])
        )
        # BM25 gives no weight to a term that half the passages have, and it would cost the most to look up.
        rare = [term for count, term in counted if 2 * count < len(self._passages)] or [
            term for _, term in counted
        ]
        return (
            self._matches("rowid, -bm25(passages)", " OR ".join(_quoted(rare[:TERM_LIMIT]))) if rare else []
        )


def _terms(texts: list[str]) -> set[str]:
    return set(terms_of(" ".join(texts)).split())


def _quoted(terms: Iterable[str]) -> list[str]:
    return [f'"{term}"' for term in terms]
