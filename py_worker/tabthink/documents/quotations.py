"""Finds a model's quotation in a document, and checks a value against it."""

import re
import unicodedata
from collections.abc import Sequence

from tabthink.documents.passages import Passage
from tabthink.documents.terms import folded, words_of
from tabthink.documents.topics import is_common
from tabthink.protocol.documents import Document

_SIGNS = "$€£¥₹%<>≤≥"
#: A number with its minus, or one letter or sign. What lies between them, such as spaces and quotation marks, is free.
_PIECE = re.compile(rf"((?:(?<![\w)])[-−])?\d+(?:[.,]\d+)*)|[^\W_]|[{_SIGNS}]")
_BETWEEN = rf"(?:[^\w{_SIGNS}]|_)*"
_ELLIPSIS = re.compile(r"\.{3}|…")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
#: The label of a passage or a page, which a model may copy with its text.
_LABEL = re.compile(r"\[[^\[\]]*\b(?:page|sheet) [^\[\]]+\]")
#: Characters that an ellipsis may stand for, and of the next page that a quotation may run on into.
_REACH = 600


def find_quotation(quotation: str, document: Document, given: Sequence[Passage] = ()) -> Passage | None:
    """Where it stands, whatever its line breaks, case and punctuation. The passages `given` are looked at first."""
    parts = [_pattern_of(part) for part in _ELLIPSIS.split(_LABEL.sub("", quotation))]
    if not any(parts):
        return None
    pattern = re.compile(f".{{0,{_REACH}}}?".join(filter(None, parts)), re.IGNORECASE | re.DOTALL)
    sections = document.sections
    places = [(each.section, each.start, each.end) for each in given]
    for at, start, end in [*places, *((at, 0, len(each.text)) for at, each in enumerate(sections))]:
        text = sections[at].text
        following = sections[at + 1].text[:_REACH] if at + 1 < len(sections) else ""
        if (match := pattern.search(f"{text}\n{following}", start, end + _REACH)) and match.start() < end:
            return Passage(document, at, match.start(), min(match.end(), len(text)))
    return None


def _pattern_of(text: str) -> str:
    pieces = _PIECE.finditer(unicodedata.normalize("NFC", text))
    return _BETWEEN.join(_whole_number(piece[1]) if piece[1] else re.escape(piece[0]) for piece in pieces)


def _whole_number(number: str) -> str:
    """30 is no part of 130 or of 30,000."""
    digits = number.lstrip("-−")
    return rf"{'[-−]' * (digits != number)}(?<!\d)(?<!\d[.,]){re.escape(digits)}(?![.,]?\d)"


def supports(quotation: str, value: str, *, free: bool) -> bool:
    """Whether the quotation has every number of the value; and unless the value is `free` prose, most of its words."""
    numbers, quoted = ({_plain(each) for each in _NUMBER.findall(text)} for text in (value, quotation))
    if not numbers <= quoted:
        return False
    words = [word for word in map(folded, words_of(value)) if not is_common(word)]
    text = folded(unicodedata.normalize("NFKC", quotation))
    return free or bool(numbers) or 2 * sum(word[:4] in text for word in words) > len(words) or not words


def _plain(number: str) -> str:
    return re.sub(r",(?=\d{3}(?!\d))|\.0{1,2}$", "", number).lstrip("0")
