"""A document cut into passages, none of which crosses a page."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tabthink.documents.tasks import take_turns
from tabthink.protocol.documents import Citation, Document

#: UTF-8 bytes, which follow tokens across scripts more closely than characters do.
PASSAGE_BYTES = 700
#: Where a passage may end, best first.
_ENDS = [re.compile(end) for end in (r"\n\s*\n", r"[.!?।؟][\"”’)]?\s+|[。！？]\s*", r"\n", r"[，；]|\s+")]


@dataclass(slots=True, frozen=True, eq=False)
class Passage:
    document: Document
    section: int
    start: int
    end: int

    @property
    def place(self) -> tuple[str, int, int]:
        """Tells it from any other passage, and sorts those of a document in reading order."""
        return self.document.id, self.section, self.start

    @property
    def page(self) -> int | None:
        return self.document.sections[self.section].page

    @property
    def body(self) -> str:
        return self.document.sections[self.section].text[self.start : self.end]

    @property
    def text(self) -> str:
        """As the model reads it: under the place that it is from, and a table's rows under their header."""
        section = self.document.sections[self.section]
        header = section.text[: section.text.find("\n") + 1][:1000] if section.profile and self.start else ""
        return f"[{place_of(self.citation)}]\n{header}{self.body.strip()}"

    @property
    def citation(self) -> Citation:
        document, section = self.document, self.document.sections[self.section]
        place = self.section, self.start, self.end, section.page, section.sheet
        return Citation(document.id, document.name, *place, document.version)


def place_of(citation: Citation) -> str:
    if citation.page:
        return f"{citation.name}, page {citation.page}"
    return f"{citation.name}, sheet {citation.sheet}" if citation.sheet else citation.name


def passages_of(document: Document) -> Iterator[Passage]:
    for index, section in enumerate(document.sections):
        ends = _ENDS[2:] if section.profile else _ENDS
        start = 0
        while start < len(section.text):
            end = _end_after(section.text, start, ends)
            if section.text[start:end].strip():
                yield Passage(document, index, start, end)
            start = end


async def passages_in(documents: Sequence[Document], pages: Sequence[int]) -> list[Passage]:
    """Those on `pages`, or with none, all. Other work has its turns meanwhile."""
    passages = []
    for document in documents:
        for passage in passages_of(document):
            if not pages or passage.page in pages:
                passages.append(passage)
            await take_turns()
    return passages


def _end_after(text: str, start: int, ends: list[re.Pattern[str]]) -> int:
    length = len(
        text[start : start + PASSAGE_BYTES]
        .encode("utf-8", "replace")[:PASSAGE_BYTES]
        .decode("utf-8", "ignore")
    )
    # A short remainder would be a passage with too little in it to be found.
    if start + length * 5 // 4 >= len(text):
        return len(text)
    for end in ends:
        if found := list(end.finditer(text, start + length // 2, start + length)):
            return found[-1].end()
    return start + length
