"""Numbers and dates as people write them in text, and their plain spellings."""

import datetime
import re
import unicodedata
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass

from tabthink.documents.tables.cells import CURRENCY, kind_of

_PLAIN = re.compile(r"-?(?:(?:0|[1-9]\d{0,29})(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d{1,2})?", re.ASCII)
_UNIT = re.compile(f"{CURRENCY}|%")
#: By the decimal mark.
_GROUPED = {
    ".": re.compile(r"-?(?:[1-9]\d{0,2}(?:[, '’]\d{2,3})*[, '’]\d{3}|\d*)(?:\.\d+)?(?:[eE][-+]?\d+)?"),
    ",": re.compile(r"-?(?:[1-9]\d{0,2}(?:[. '’]\d{3})+|\d*)(?:,\d+)?(?:[eE][-+]?\d+)?"),
}
_DATE = re.compile(
    r"(\d{1,4})[-./年](\d{1,2})[-./月](\d{1,4})日?(?:,?[ T](\d\d?):(\d\d)(:\d\d(?:\.\d+)?)? ?([ap]m)?(Z|[-+]\d\d:?\d\d)?)?",
    re.IGNORECASE,
)
_NAMED_MONTH = re.compile(r"(\d\d?[-. ]+[a-zA-Z]+\.?[-, ]+\d{4}|[a-zA-Z]+\.? \d\d?,? \d{4})(.*)")


@dataclass(slots=True)
class Spelled:
    """The values of one column."""

    #: The plain spelling of each.
    plain: dict[str, str]
    note: str = ""
    #: False if they could as well be read in another way.
    sure: bool = True


def decimal_mark(columns: Iterable[Collection[str]]) -> str:
    """The decimal mark of those columns that read in one way only, or "" if they tell none or both."""
    marks = set()
    for cells in columns:
        values = {cell for cell in cells if kind_of(cell) == "number"}
        fitting = [mark for mark in ".," if _read_with(mark, values)]
        # A stray "3,4" among whole numbers may be a list, so most of the column must have the mark.
        if len(fitting) == 1 and 2 * sum(not value.isdigit() for value in values) >= len(values):
            marks.add(fitting[0])
    return marks.pop() if len(marks) == 1 else ""


def unit_of(value: str) -> str:
    return "".join(_UNIT.findall(unicodedata.normalize("NFKC", value)))


def numbers(values: set[str], delimiter: str, mark: str) -> Spelled | None:
    """None unless all are numbers in one convention. `mark` is the `decimal_mark` of their table."""
    european = mark == "," or (delimiter == ";" and not mark)
    if not european and all(map(_PLAIN.fullmatch, values)):
        return Spelled({value: value for value in values})
    point, comma = _read_with(".", values), _read_with(",", values)
    if not point or not comma or point == comma:
        stray = not point and not european and delimiter == "," and sum("," in each for each in values) == 1
        return Spelled(read) if (read := point or comma) and not stray else None
    example = min(value for value in values if point[value] != comma[value])
    if any(unit_of(value) not in ("", "%") for value in values):
        # Money is not written with three decimals.
        return Spelled(point if "," in example else comma)
    if mark == "." or (mark == "," and delimiter == ";") or (delimiter == "," and not mark):
        return Spelled(comma if european else point)
    if delimiter == ";" or (mark == "," and "," in example and delimiter == ","):
        return Spelled(comma, f"ambiguous: {example} may be {point[example]} or {comma[example]}", sure=False)
    read = comma if european else point
    return Spelled(read, f"ambiguous: {example} was read as {read[example]}")


def _read_with(mark: str, values: set[str]) -> dict[str, str] | None:
    read = {}
    for value in values:
        bare = " ".join(_UNIT.sub("", unicodedata.normalize("NFKC", value)).split()).replace("−", "-")
        # Accountants write zero as a dash, and a negative number in brackets or with the sign behind it.
        bare = "0" if bare == "-" else re.sub(r"^\( ?(.+?) ?\)$|^([^-]+?) ?-$|^- (.+)", r"-\1\2\3", bare)
        bare = bare.removeprefix("+")
        plain = re.sub(rf"[^-+\deE{mark}]", "", bare).replace(",", ".")
        if not _GROUPED[mark].fullmatch(bare) or not _PLAIN.fullmatch(plain):
            return None
        read[value] = plain
    return read


def dates(values: set[str]) -> Spelled | None:
    """In ISO 8601. Dates that read both as day-month and as month-day stay as they are."""
    parts = {}
    for value in values:
        if not (found := _DATE.fullmatch(_month_by_number(value))) or 4 not in (len(found[1]), len(found[3])):
            return None
        parts[value] = found
    readings = []
    for day_first in (True, False):
        with suppress(ValueError):
            readings.append({value: _iso(found, day_first) for value, found in parts.items()})
    dotted = all(re.match(r"\d+\.", value) for value in values)
    if len(readings) == 2 and readings[0] != readings[1] and not dotted:
        note = f"ambiguous: day or month first in {min(values)}"
        return Spelled({value: value for value in values}, note, sure=False)
    return Spelled(readings[0]) if readings else None


def _month_by_number(value: str) -> str:
    if found := _NAMED_MONTH.fullmatch(value):
        words = re.sub(r"[-,. ]+", " ", found[1])
        for form in ("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y"):
            with suppress(ValueError):
                return datetime.datetime.strptime(words, form).date().isoformat() + found[2]
    return value


def _iso(found: re.Match[str], day_first: bool) -> str:
    one, two, three = map(int, found.group(1, 2, 3))
    order = (one, two, three) if len(found[1]) == 4 else (three, two, one) if day_first else (three, one, two)
    hours, minutes, seconds, half, zone = (part or "" for part in found.group(4, 5, 6, 7, 8))
    hour = int(hours or 0) % 12 + 12 * (half.lower() == "pm") if half else int(hours or 0)
    time = f"{hour:02}:{minutes}{seconds}{zone}"
    return f"{datetime.date(*order)} {time if time.strip('0:.') else ''}".strip()
