"""What a question is about: which files, and which of their pages."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

from tabthink.documents.limits import PAGE_LIMIT
from tabthink.documents.naming import named_in, names_an_absent_file, versions_among
from tabthink.documents.ways import asks_for_changes, asks_of_every_file, looks_beyond
from tabthink.protocol.documents import Document, ReadingChoice

_TO = r"(?:[-–—~]|to|through|bis|à|到|至)"
_NUMBERS = rf"\d{{1,4}}(?:\s*(?:{_TO}|,(?: and)?|and|&|und|et|y|[、和])\s*\d{{1,4}})*(?!\d)"
_PAGES = re.compile(
    rf"\b(?:pages?|slides?|seiten?|p[aá]gin[ae]s?|pp?\.|pg\.?)\s*(?:no\.|number|#)?\s*({_NUMBERS})"
    rf"|第\s*({_NUMBERS})\s*[页頁]|({_NUMBERS})\s*(?:ページ|페이지)|\b(\d{{1,4}})(?:st|nd|rd|th) (?:page|slide)\b",
    re.IGNORECASE,
)
_ORDINALS = {"first": 1, "second": 2, "third": 3, "last": -1, "final": -1}
_ORDINALS |= {"第一": 1, "第二": 2, "第三": 3, "最后一": -1}
_ORDINAL_PAGE = re.compile(rf"({'|'.join(_ORDINALS)})(?: page\b| slide\b|[页頁])", re.IGNORECASE)
_THIS = re.compile(r"\b(?:this|these)\b|这[份个些]", re.IGNORECASE)


@dataclass(slots=True)
class Scope:
    documents: list[Document]
    #: The question, without the words that name files or pages.
    rest: str
    #: The question named the files, or follows one that did.
    named: bool = False
    #: It only follows one, so it may turn out to be about other files.
    inherited: bool = False
    #: It names a file that is not there.
    absent: bool = False
    pages: list[int] = field(default_factory=list)


def with_distinct_names(documents: Sequence[Document]) -> list[Document]:
    """A second `notes.txt` becomes `notes (2).txt`. Run names its files alike (web/shell/run/files.ts)."""
    taken, distinct = set(), []
    for document in documents:
        name, count = document.name, 1
        suffix = PurePosixPath(name).suffix
        stem = name.removesuffix(suffix)
        while name in taken:
            count += 1
            name = f"{stem} ({count}){suffix}"
        taken.add(name)
        if count > 1:
            # A profile ends with the name under which Run has the table.
            old, new = f"its rows as '{stem}", f"its rows as '{stem} ({count})"
            sections = [
                replace(it, profile=it.profile and it.profile.replace(old, new)) for it in document.sections
            ]
            document = replace(document, name=name, sections=sections)
        distinct.append(document)
    return distinct


def ticked(documents: Sequence[Document], choice: ReadingChoice) -> list[Document]:
    by_id = {document.id: document for document in documents}
    if choice.files is None:
        return [document for document in documents if document.id not in (choice.without or ())]
    return [by_id[key] for key in dict.fromkeys(choice.files) if key in by_id]


async def scope_of(
    question: str, documents: Sequence[Document], choice: ReadingChoice, *, fresh: set[str], before: set[str]
) -> Scope:
    """`fresh` are the files that came with this question, and `before` those that the last one named."""
    scope = Scope(ticked(documents, choice), question)
    rest = _ORDINAL_PAGE.sub(" ", _PAGES.sub(" ", question))
    every = choice.way == "each" or asks_of_every_file(question, scope.documents)
    if named := await named_in(rest, scope.documents, first_pages=not every):
        rest = named.rest
    if choice.files is not None:
        # The next question follows this one, as it would if this had named them.
        scope.named = len(scope.documents) < len(documents)
    elif named:
        scope.documents, scope.named = named.documents, True
    elif not every and not looks_beyond(question):
        wanted = fresh if not question.strip() or _THIS.search(question) else set()
        narrowed = [each for each in scope.documents if each.id in (wanted if fresh else before)]
        if 0 < len(narrowed) < len(scope.documents):
            scope.documents, scope.named, scope.inherited = narrowed, True, not fresh
    if choice.files is None and not named and not every:
        scope.absent = await names_an_absent_file(question, scope.documents)
    if len(scope.documents) > 2 and choice.files is None and asks_for_changes(rest):
        scope.documents = versions_among(scope.documents) or scope.documents
    last = max((section.page or 0 for each in scope.documents for section in each.sections), default=0)
    # In files that have no pages, "page 404" is a thing to search for.
    scope.pages = _pages_in(question, last) if last else []
    scope.rest = rest if last or not _PAGES.search(question) else question
    return scope


def _pages_in(question: str, last: int) -> list[int]:
    pages = {_ORDINALS[word.lower()] % (last + 1) for word in _ORDINAL_PAGE.findall(question)}
    for match in _PAGES.finditer(question):
        for first, end in re.findall(
            rf"(\d+)(?:\s*{_TO}\s*(\d+))?", match[match.lastindex or 0], re.IGNORECASE
        ):
            pages |= {int(first), *range(int(first), min(int(end or 0), last, PAGE_LIMIT) + 1)}
    return sorted(pages)
