"""A document as one flow of tokens, the same whatever its line breaks and page breaks. A comparison works on this."""

import re
import unicodedata
from array import array
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from tabthink.documents.tasks import take_turns
from tabthink.documents.terms import IDEOGRAPHS, UNSPACED
from tabthink.protocol.documents import Document

_LETTERS = rf"(?:[^\W\d_{IDEOGRAPHS}{UNSPACED}]|[\u0300-\u036f\u0900-\u0963\u0966-\u0dff])+"
#: A number, a word with its hyphens, or any other character. Bars between cells and round bullets are only layout.
_TOKEN = re.compile(rf"\d+(?:[.,]\d+)*|{_LETTERS}(?:[-‐\xad]\n*{_LETTERS})*|[^\s|•◦▪●\xad\u200b]")
_LINE = re.compile(r"[^\n]*\S[^\n]*")
_PAGE_NUMBER = re.compile(
    r"\W*(?:page|p\.|seite|第)?\W*#(?:\W*(?:of|von|页)?\W*共?\s*(?:#|\d+))?[页\W]*", re.IGNORECASE
)
#: How the reader of DOCX marks a running header or footer.
_MARKED = re.compile(r"\[page (?:header|footer): (.*)\]")
#: Lines at the top of a page, and at its foot, that may be a running header or footer.
_MARGIN = 2


@dataclass(slots=True)
class Flow:
    document: Document
    #: The sections' text, joined. Running headers and footers are blanked out, and stand once at the end of `keys`.
    text: str = ""
    #: Where each section starts in the text.
    offsets: list[int] = field(default_factory=list)
    #: Each token as it is compared, and its start and end in the text.
    keys: list[str] = field(default_factory=list)
    starts: "array[int]" = field(default_factory=lambda: array("i"))
    ends: "array[int]" = field(default_factory=lambda: array("i"))
    #: How many tokens come before the headers and footers.
    body: int = 0


async def flows_of(old: Document, new: Document) -> tuple[Flow, Flow]:
    # A version of one page has no repeats by which to know its header, but the other version may.
    running = await _running_lines(old) | await _running_lines(new)
    # A PDF does not say whether a hyphen at the end of a line belongs to the word.
    hyphens = not any(section.page for each in (old, new) for section in each.sections)
    return await _flow_of(old, running, hyphens=hyphens), await _flow_of(new, running, hyphens=hyphens)


async def _flow_of(document: Document, running: set[str], *, hyphens: bool) -> Flow:
    flow, texts, offset = Flow(document), [], 0
    once: dict[str, tuple[int, str]] = {}
    for section in document.sections:
        text = section.text
        lines = (
            [(each.start(1), each[1], each) for each in _MARKED.finditer(text)] if not section.page else []
        )
        for line in _margin_lines(text) if section.page else []:
            forms = _forms_of(line[0], section.page or 0, len(document.sections))
            if form := next((it for it in forms if it in running or _is_page_number(it)), None):
                lines.append((line.start(), re.sub(r"#[-+]?\d*", "0", form), line))
        for start, form, line in lines:
            text = text[: line.start()] + "\n" * len(line[0]) + text[line.end() :]
            if not _PAGE_NUMBER.fullmatch(re.sub(r"\d+", "#", form)):
                once.setdefault(form, (offset + start, section.text[start : line.end(line.lastindex or 0)]))
        flow.offsets.append(offset)
        texts.append(text)
        offset += len(text) + 1
        await take_turns()
    dropped = "\n\xad" if hyphens else "\n\xad-‐"
    table, known = str.maketrans("", "", dropped), dict[str, str]()

    def add(token: re.Match[str], offset: int = 0) -> None:
        if (key := known.get(word := token[0])) is None:
            key = known[word] = unicodedata.normalize("NFKC", word.translate(table) if word[1:] else word)
        flow.keys.append(key)
        flow.starts.append(offset + token.start())
        flow.ends.append(offset + token.end())

    for count, token in enumerate(_TOKEN.finditer("\n".join(texts))):
        add(token)
        if not count % 1000:
            await take_turns()
    flow.body, flow.text = len(flow.keys), "\n".join(section.text for section in document.sections)
    for start, margin in once.values():
        numbering = [each.span() for each in re.finditer(r"(?i)\bpage \d+(?: of \d+)?|\b\d{1,3}\s*$", margin)]
        for token in _TOKEN.finditer(margin):
            if not any(first <= token.start() < end for first, end in numbering):
                add(token, start)
    return flow


async def _running_lines(document: Document) -> set[str]:
    """The lines that stand in the margin of most pages, and nowhere else."""
    pages = [section for section in document.sections if section.page]
    seen, inner = defaultdict(set), set()
    for section in pages:
        margin = _margin_lines(section.text)
        starts = {line.start() for line in margin}
        inner |= {" ".join(it[0].split()) for it in _LINE.finditer(section.text) if it.start() not in starts}
        for line in margin:
            for form in _forms_of(line[0], section.page or 0, len(pages)):
                seen[form].add(section.page)
        await take_turns()
    return {form for form, where in seen.items() if len(where) > max(1, len(pages) / 2) and form not in inner}


def _margin_lines(text: str) -> list[re.Match[str]]:
    lines = list(_LINE.finditer(text))
    return lines if len(lines) <= 2 * _MARGIN else lines[:_MARGIN] + lines[-_MARGIN:]


def _forms_of(line: str, page: int, pages: int) -> Iterator[str]:
    """The line itself; and for each number that may be the page's, the line with `#` and its distance from that."""
    line = " ".join(line.split())
    for number in re.finditer(r"(?<![\d.,])\d{1,4}(?![.,]?\d)", line):
        rest = re.sub(rf"(?<!\d){pages}(?!\d)", "#", line[number.end() :], count=1)
        distance = int(number[0]) - page
        yield f"{line[: number.start()]}#{f'{distance:+}' if distance else ''}{rest}"
    yield line


def _is_page_number(form: str) -> bool:
    return not re.search(r"#[-+]\d", form) and bool(_PAGE_NUMBER.fullmatch(form))
