"""The keyword index of some documents: SQLite's FTS5, ranked by BM25."""

import asyncio
import sqlite3
import weakref
from collections import defaultdict
from collections.abc import Sequence

from tabthink.documents.passages import Passage, passages_of
from tabthink.documents.terms import terms_of
from tabthink.protocol.documents import Document

#: Passages that are indexed before other work, such as a running reply, has its turn.
BATCH = 8
#: A long question is searched by its rarest terms.
TERM_LIMIT = 64
RESULTS = 60
#: How much the question before counts, for a follow-up such as "And when was that?".
EARLIER_WEIGHT = 0.4


class Index:
    def __init__(self) -> None:
        self.passages: list[Passage] = []
        self._adding = asyncio.Lock()
        self._rows: dict[str, range] = {}
        self._database = sqlite3.connect(":memory:", check_same_thread=False)
        weakref.finalize(self, self._database.close)
        self._database.executescript("""
            CREATE VIRTUAL TABLE passages USING fts5(terms, content='', tokenize='ascii');
            CREATE VIRTUAL TABLE vocabulary USING fts5vocab(passages, row);
        """)

    async def add(self, document: Document) -> None:
        """Does nothing for a document that it has."""
        async with self._adding:
            if document.id in self._rows:
                return
            first = len(self.passages)
            for passage in passages_of(document):
                row = len(self.passages), terms_of(passage.body)
                self._database.execute("INSERT INTO passages(rowid, terms) VALUES (?, ?)", row)
                self.passages.append(passage)
                if len(self.passages) % BATCH == 0:
                    await asyncio.sleep(0)
            self._database.commit()
            self._rows[document.id] = range(first, len(self.passages))

    def search(self, documents: Sequence[Document], question: str, earlier: str = "") -> list[Passage]:
        """The best passages of `documents`, best first. If no term is found, their first passages."""
        spans = [self._rows[document.id] for document in documents]
        scores: dict[int, float] = defaultdict(float)
        for text, weight in ((question, 1), (earlier, EARLIER_WEIGHT)):
            for row, score in self._scores(text, spans):
                scores[row] += weight * score
        rows = sorted(scores, key=scores.__getitem__) or [
            span[at] for at in range(RESULTS) for span in spans if at < len(span)
        ]
        return [self.passages[row] for row in rows[:RESULTS]]

    def _scores(self, text: str, spans: list[range]) -> list[tuple[int, float]]:
        """Lower is better."""
        counted = sorted(
            (count, term)
            for term in set(terms_of(text[-2000:]).split())
            for (count,) in self._database.execute("SELECT doc FROM vocabulary WHERE term = ?", [term])
        )
        # BM25 gives no weight to a term that half the passages have, and it would cost the most to look up.
        rare = [term for count, term in counted if 2 * count < len(self.passages)] or [
            term for _, term in counted
        ]
        if not rare:
            return []
        wanted = " OR ".join(f"+rowid BETWEEN {span.start} AND {span.stop - 1}" for span in spans)
        query = f"SELECT rowid, bm25(passages) FROM passages WHERE passages MATCH ? AND ({wanted}) ORDER BY 2 LIMIT ?"
        match = " OR ".join(f'"{term}"' for term in rare[:TERM_LIMIT])
        return self._database.execute(query, [match, RESULTS]).fetchall()
