"""Which files a question names: by their names, or by what their first pages say.

A key is a word, a long number, or a number with the word beside it ("flat 7"). It can name files only if it sets
them apart from the others.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache
from pathlib import PurePosixPath

from tabthink.documents.tasks import take_turns
from tabthink.documents.terms import IDEOGRAPHS, folded
from tabthink.documents.topics import KINDS, is_common
from tabthink.protocol.documents import Document

#: Characters that count as a file's first page, and as its title.
FIRST_PAGE, _TITLE = 3000, 150
#: A first page is like the others if so much of its vocabulary is usual among them.
_ALIKE = 0.4
_STRETCH = 100_000

_TOKEN = re.compile(rf"[{IDEOGRAPHS}]+|\d+(?:,\d{{3}})*|(?:[^\W\d_{IDEOGRAPHS}]|[\u0300-\u036f])+")
_IDEOGRAPH = re.compile(f"[{IDEOGRAPHS}]")
_CAMEL = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z])")
_YEAR = re.compile(r"(?:19|20)\d\d")
_INTRODUCES = r"\b(?:in|from|of|to|using|does|summari[sz]e|read) (?:only )?(?:the|my|our|this) "
_OWNER = re.compile(rf"\bthe ([A-Z][a-z]+) (?:{'|'.join(sorted(KINDS))})\b")
_VERSION = re.compile(
    r"(?<![a-z])(?:v|ver|version|rev|draft|final|old|new|copy|signed|revised)(?![a-z])|[\W\d_]"
)
_EXCLUDES = re.compile(
    r"\b(?:except(?: for)?|other than|apart from|excluding)\s+(?:the\s+)?((?:[^\s,?;]+ ){0,4}[^\s,?;]+)\s*(?:[,?;]|$)",
    re.I,
)


class _Strength(IntEnum):
    #: It only chooses among files that another key has named.
    NONE = 0
    HINT = 1
    FIRST_PAGE = 2
    FILE_NAME = 3


@dataclass(slots=True)
class _Clue:
    key: str
    #: Places in the list of documents.
    holders: set[int]
    strength: _Strength


@dataclass(slots=True)
class Named:
    documents: list[Document]
    #: The question without the files' names, which say nothing of where in a file to look.
    rest: str


async def named_in(question: str, documents: Sequence[Document], *, first_pages: bool = True) -> Named | None:
    """None if the question names no file. Files that it spells out come in the order in which it does."""
    if excluding := _EXCLUDES.search(question):
        left_out = await named_in(excluding[1], documents, first_pages=first_pages)
        ids = {each.id for each in left_out.documents} if left_out else set()
        if ids and (others := [each for each in documents if each.id not in ids]):
            return Named(others, question.replace(excluding[0], " "))
    spelt, rest = _spelt_out(question, documents)
    clues = await _clues(rest, documents, first_pages=first_pages and not spelt)
    if spelt:
        clues = [
            clue for clue in clues if clue.strength == _Strength.FILE_NAME and not clue.holders & {*spelt}
        ]
    if not (places := [*spelt, *_best(clues)]):
        return None
    names = {clue.key for clue in clues if clue.strength == _Strength.FILE_NAME}
    rest = _TOKEN.sub(lambda token: " " if folded(token[0]) in names else token[0], rest)
    return Named([documents[place] for place in places], rest)


async def names_an_absent_file(question: str, documents: Sequence[Document]) -> bool:
    """As "the Walnut contract" does, if no file has that word. Any passage would be taken for Walnut's."""
    for name in _OWNER.findall(question) if len(documents) > 1 else ():
        in_a_name = any(name.lower() in each.name.lower() for each in documents)
        if not is_common(folded(name)) and not in_a_name and not (await _mentions(name, documents))[0]:
            return True
    return False


def versions_among(documents: Sequence[Document]) -> list[Document]:
    """The two files whose names differ only as those of versions do, if there is just one such pair."""
    groups: dict[str, list[Document]] = {}
    for document in documents:
        groups.setdefault(_VERSION.sub("", PurePosixPath(document.name).stem.lower()), []).append(document)
    pairs = [group for group in groups.values() if len(group) > 1]
    return pairs[0] if len(pairs) == 1 and len(pairs[0]) == 2 else []


def _spelt_out(question: str, documents: Sequence[Document]) -> tuple[list[int], str]:
    """The files whose names stand in the question with their extensions; and the question without those names."""
    places: dict[str, list[int]] = {}
    for place, document in enumerate(documents):
        for name in {document.name, PurePosixPath(document.name).name}:
            if "." in name and name.lower() in question.lower():
                places.setdefault(name.lower(), []).append(place)
    found: list[tuple[int, int]] = []
    # The longest first, so that "old lease.pdf" does not name "lease.pdf" too.
    for name in sorted(places, key=len, reverse=True):
        for match in re.finditer(rf"(?<![a-z\d_-]){re.escape(name)}(?![a-z\d])", question, re.IGNORECASE):
            found += [(match.start(), place) for place in places[name]]
            question = question[: match.start()] + " " * len(match[0]) + question[match.end() :]
    return list(dict.fromkeys(place for _, place in sorted(found))), question


def _best(clues: list[_Clue]) -> list[int]:
    leading = [clue for clue in clues if clue.strength == _Strength.FILE_NAME]
    if not leading and (telling := [clue for clue in clues if clue.strength]):
        fewest = min(len(clue.holders) for clue in telling)
        rare = [clue for clue in telling if len(clue.holders) <= 2 * fewest]
        leading = [clue for clue in rare if clue.strength == max(each.strength for each in rare)]
    places = sorted({place for clue in leading for place in clue.holders})
    keys = {place: frozenset(clue.key for clue in clues if place in clue.holders) for place in places}
    # "Maple 2025" is the one file that has both keys. "Maple and Birch" is two, since none has both.
    kinds = set(keys.values())
    return [place for place in places if not any(keys[place] < other for other in kinds)]


async def _clues(question: str, documents: Sequence[Document], *, first_pages: bool) -> list[_Clue]:
    if len(documents) < 2:
        return []
    names, openings = [], []
    for document in documents:
        stem = document.name.removesuffix(PurePosixPath(document.name).suffix)
        names.append(_keys_of(stem) | _keys_of(_CAMEL.sub(" ", stem)))
        openings.append(_keys_of(_first_page(document)) if first_pages else {})
        await take_turns()
    clues = []
    for key, spelling in _keys_of(question[-FIRST_PAGE:]).items():
        by_name, by_page = ({at for at, keys in enumerate(each) if key in keys} for each in (names, openings))
        if 0 < len(by_name) < len(documents):
            strength = await _strength_in_name(key, spelling, question, documents, by_name)
            clues.append(_Clue(key, by_name, strength))
            if strength > _Strength.HINT:
                continue
        if 0 < len(by_page) <= (len(documents) + 1) // 2:
            strength = await _strength_on_page(key, spelling, question, documents, by_page, openings)
            clues += [_Clue(key, by_page, strength)] * bool(strength)
    return clues


async def _strength_in_name(
    key: str, spelling: str, question: str, documents: Sequence[Document], holders: set[int]
) -> _Strength:
    if any(map(str.isdigit, key)):
        return _Strength.HINT if _YEAR.search(key) else _Strength.FILE_NAME
    others = [each for at, each in enumerate(documents) if at not in holders]
    anywhere, in_lower_case = await _mentions(spelling, others)
    usual = len(anywhere) > max(1, len(others) / 2) or len(holders) > max(2, len(documents) / 2)
    # "What is the budget?" is not only about budget.xlsx if other files speak of a budget too.
    if key in KINDS or usual or (in_lower_case and not _is_capitalised(spelling, question)):
        introduced = re.search(_INTRODUCES + re.escape(spelling), question, re.IGNORECASE)
        return _Strength.HINT if introduced else _Strength.NONE
    return _Strength.FILE_NAME


async def _strength_on_page(
    key: str,
    spelling: str,
    question: str,
    documents: Sequence[Document],
    holders: set[int],
    openings: list[dict[str, str]],
) -> _Strength:
    first = min(holders)
    written = openings[first][key]
    in_title = key in _keys_of(_first_page(documents[first])[:_TITLE])
    if key in KINDS or (written.islower() and written.isalpha() and not in_title):
        return _Strength.NONE
    anywhere, in_lower_case = await _mentions(written, documents)
    elsewhere = anywhere - holders
    is_name = written[0].isupper() and (not in_lower_case or _is_capitalised(spelling, question))
    if not _is_alike(first, openings):
        # Among files that differ, a search finds the right one anyway, and a wrong guess here would hide it.
        return _Strength.FIRST_PAGE if is_name and in_title and not elsewhere else _Strength.NONE
    if len(elsewhere) > (len(documents) - len(holders)) // 3:
        return _Strength.NONE
    if is_name or _IDEOGRAPH.match(key):
        return _Strength.FIRST_PAGE
    return _Strength.HINT if in_title or any(map(str.isdigit, key)) else _Strength.NONE


def _is_alike(place: int, openings: list[dict[str, str]]) -> bool:
    words = {key for key in openings[place] if key.isalpha()}
    others = Counter(key for at, keys in enumerate(openings) if at != place for key in words & keys.keys())
    return sum(count >= len(openings) / 5 for count in others.values()) >= _ALIKE * len(words)


def _is_capitalised(spelling: str, question: str) -> bool:
    """As a name is: in mid-sentence."""
    return spelling[0].isupper() and bool(re.search(rf"\w,? {re.escape(spelling)}", question))


async def _mentions(spelling: str, documents: Sequence[Document]) -> tuple[set[int], bool]:
    """The places of the documents that have these words anywhere, and whether one has them in lower case."""
    first, *others = map(re.escape, spelling.lower().split())
    words = first if _IDEOGRAPH.match(spelling) else rf"{first}(?<!\w{first})"
    words += "".join(rf"\W*{other}" for other in others)
    anywhere = re.compile(words if _IDEOGRAPH.match(spelling) else rf"{words}(?!\w)")
    # Between spaces, so that an address such as info@maple.com does not count.
    in_prose = re.compile(rf"{first}(?<=\s{first})[.,;]?\s")
    places, in_lower_case = set(), False
    for place, document in enumerate(documents):
        for text in _stretches_of(document):
            if anywhere.search(text.lower()):
                places.add(place)
                in_lower_case |= spelling.lower() != spelling.upper() and bool(in_prose.search(text))
            await take_turns()
    return places, in_lower_case


def _stretches_of(document: Document) -> Iterator[str]:
    """Its text in stretches that are quick to scan. They overlap, so that no name is cut in two."""
    for section in document.sections:
        for at in range(0, len(section.text), _STRETCH):
            yield section.text[at : at + _STRETCH + 100]


def _first_page(document: Document) -> str:
    return next((each.text[:FIRST_PAGE] for each in document.sections if each.text[:FIRST_PAGE].strip()), "")


@lru_cache(1024)
def _keys_of(text: str) -> dict[str, str]:
    """Each key, with its first spelling in the text."""
    keys: dict[str, str] = {}
    before = before_key = ""
    for token in _TOKEN.findall(text):
        key = token.replace(",", "").lstrip("0") or "0" if token[0].isdigit() else folded(token)
        is_label = key.isdigit() or (len(token) == 1 and token.isupper())
        if _IDEOGRAPH.match(token):
            pairs = (token[at : at + 2] for at in range(len(token) - 1))
            keys |= {pair: pair for pair in pairs if not is_common(pair)}
        elif len(token) > 1 + key.isdigit() and not is_common(key):
            keys.setdefault(key, token)
        # A common word makes no pair, but a single letter does, as in "v2" and "4a".
        telling = all(len(each) == 1 or not is_common(each) for each in (before_key, key))
        if before and telling and (is_label or before_key.isdigit()):
            keys.setdefault(f"{before_key} {key}", f"{before} {token}")
        before, before_key = token, key
    return keys
