"""From rows as people save them to a clean table: one header, no empty rows, and plain numbers and dates."""

import csv
import datetime
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Literal

from tabthink.documents.limits import CELL_LIMIT, COLUMN_LIMIT, refusal

Kind = Literal["integer", "number", "date", "text"]

_MISSING = {"", "-", "–", "—", "na", "n/a", "#n/a", "nan", "null", "none", "#div/0!", "#value!"}
_PLAIN = re.compile(r"-?(?:(?:0|[1-9]\d*)(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d{1,2})?", re.ASCII)
_UNIT = re.compile(r"[$€£¥￥%]")
_GROUPED = {
    ".": re.compile(r"-?(?:[1-9]\d{0,2}(?:[, '’]\d{2,3})*[, '’]\d{3}|\d*)(?:\.\d+)?(?:[eE][-+]?\d+)?"),
    ",": re.compile(r"-?(?:[1-9]\d{0,2}(?:[. '’]\d{3})+|\d*)(?:,\d+)?(?:[eE][-+]?\d+)?"),
}
_DECIMAL_COMMA = re.compile(r"-?\d+,\d\d?")
#: Such as `$`, `[m]`, `(in €)` or `kg`.
_UNIT_CELL = re.compile(r"[(\[].+[)\]]|.*[$€£¥￥%°].*|[kmcµ]?[gmlstW]|kWh|EUR|USD|元")
_DATE = re.compile(r"(\d{1,4})[-./年](\d{1,2})[-./月](\d{1,4})日?(?:[ T](\d\d:\d\d(?::\d\d)?))?")
_TOTAL = re.compile(r"(?:grand )?totals?:?|sum|summe|gesamt|合计|总计", re.IGNORECASE)


@dataclass(slots=True)
class Column:
    name: str
    kind: Kind
    #: A missing value is empty.
    values: list[str]
    #: A unit that was taken off the values, or how an ambiguous spelling was read.
    note: str = ""


@dataclass(slots=True)
class Table:
    columns: list[Column]
    #: The lines above the header and below the data, such as a title and a total.
    outside: list[str] = field(default_factory=list)

    def rows(self) -> Iterator[tuple[str, ...]]:
        """The header first."""
        yield tuple(column.name for column in self.columns)
        yield from zip(*(column.values for column in self.columns), strict=True)

    def to_csv(self) -> str:
        return csv_of(self.rows())


def csv_of(rows: Iterable[Iterable[str]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()


def table_of(given: Iterable[list[str]], *, decimal_comma: bool = False) -> Table | None:
    """None if all cells are empty. `decimal_comma` settles a column that reads both ways, such as `1,234`."""
    rows = _filled(given)
    if not rows:
        return None
    counts = [sum(map(bool, row)) for row in rows[:200]]
    usual = max(Counter(counts).items(), key=lambda each: (each[1], each[0]))[0]
    # A title fills a cell or two. A header fills most, though perhaps not the one above the rows' labels.
    start = next(at for at, count in enumerate(counts) if count >= min(usual, max(2, usual * 0.6)))
    if start and not rows[start - 1][0] and len(rows[start - 1]) == counts[start - 1] + 1 == usual:
        start -= 1
    outside, header, body = rows[:start], rows[start], rows[start + 1 :]
    body = [row for row in body if row != header or len(row) == 1]
    while len(body) > 1 and _is_footer(body[-1], usual):
        outside.insert(start, body.pop())
    if all(_PLAIN.fullmatch(cell.replace(",", ".")) for cell in header) and not _are_years(header):
        header, body = [], [header, *body]
    elif _are_units(body):
        units = zip_longest(header, body.pop(0), fillvalue="")
        header = [f"{name} {unit}".strip() for name, unit in units]
    # A column that cannot be read otherwise tells the file's convention.
    decimal_comma = decimal_comma or any(_DECIMAL_COMMA.fullmatch(cell) for row in body[:200] for cell in row)
    columns = [
        _column(name or f"column {place}", values, decimal_comma)
        for place, (name, *values) in enumerate(zip_longest(header, *body, fillvalue=""), 1)
        if name or any(values)
    ]
    return Table(columns, [" ".join(filter(None, row)) for row in outside])


def _filled(given: Iterable[list[str]]) -> list[list[str]]:
    rows, width = [], 0
    for cells in given:
        row = [unicodedata.normalize("NFC", cell.strip()) for cell in cells]
        while row and not row[-1]:
            row.pop()
        if row:
            rows.append(row)
            width = max(width, len(row))
        if width > COLUMN_LIMIT:
            raise refusal(
                "columns", f"has more than {COLUMN_LIMIT:,} columns.", "Split it.", limit=COLUMN_LIMIT
            )
        if width * len(rows) > CELL_LIMIT:
            raise refusal("cells", f"has more than {CELL_LIMIT:,} cells.", "Split it.", limit=CELL_LIMIT)
    return rows


def _is_footer(row: list[str], usual: int) -> bool:
    first = next(filter(None, row))
    remark = len(row) == 1 and usual > 2 and len(first.split()) > 2
    return remark or (usual > 1 and bool(_TOTAL.fullmatch(first)))


def _are_units(body: list[list[str]]) -> bool:
    """Whether the first row has no digit, and words above several columns of numbers or a unit above one."""
    if len(body) < 3 or any(re.search(r"[0-9]", cell) for cell in body[0]):
        return False
    columns = zip(*body[:3], strict=False)
    above = [
        top
        for top, *below in columns
        if top and all(_PLAIN.fullmatch(cell.replace(",", ".")) for cell in below)
    ]
    if len(above) == 1:
        return bool(_UNIT_CELL.fullmatch(above[0]))
    return bool(above) and all(top.lower() not in _MISSING for top in above)


def _are_years(row: list[str]) -> bool:
    return all(re.fullmatch(r"(?:19|20)\d\d", cell) for cell in row) and len(row) > 1


def _column(name: str, values: list[str], decimal_comma: bool) -> Column:
    name = " ".join(name.split())
    distinct = {value for value in set(values) if value.lower() not in _MISSING}
    if not distinct:
        return Column(name, "text", values)
    if read := _numbers(distinct, decimal_comma):
        kind: Kind = "integer" if all(value.lstrip("-").isdigit() for value in read[0].values()) else "number"
    elif read := _dates(distinct):
        kind = "date"
    else:
        return Column(name, "text", values, _odd_ones(distinct))
    return Column(name, kind, [read[0].get(value, "") for value in values], read[1])


def _odd_ones(values: set[str]) -> str:
    """Names what keeps a column that is mostly numbers from being read as numbers."""
    odd = [value for value in values if not _PLAIN.fullmatch(value.replace(",", "."))]
    return f"mostly numbers, but not {min(odd)[:40]!r}" if 0 < 2 * len(odd) < len(values) else ""


def _numbers(values: set[str], decimal_comma: bool) -> tuple[dict[str, str], str] | None:
    """Each value's plain spelling, and a note. None unless all are numbers in one convention and one unit."""
    if not decimal_comma and all(map(_PLAIN.fullmatch, values)):
        return {value: value for value in values}, ""
    units = {unit for value in values for unit in _UNIT.findall(value)}
    readings = {
        mark: read for mark in (",." if decimal_comma else ".,") if (read := _read_with(mark, values))
    }
    if not readings or len(units) > 1:
        return None
    first, *others = readings.values()
    notes = [f"in {unit}" for unit in units]
    if others and others[0] != first:
        example = min(value for value in values if first[value] != others[0][value])
        notes.append(f"ambiguous: {example} was read as {first[example]}")
    return first, "; ".join(notes)


def _read_with(mark: str, values: set[str]) -> dict[str, str] | None:
    """`mark` is the decimal mark."""
    read = {}
    for value in values:
        bare = (
            " ".join(_UNIT.sub("", unicodedata.normalize("NFKC", value)).split())
            .replace("−", "-")
            .removeprefix("+")
        )
        bare = re.sub(r"^\((.+)\)$|^([^-]+)-$", r"-\1\2", bare)
        plain = re.sub(rf"[^-+\deE{mark}]", "", bare).replace(",", ".")
        if not _GROUPED[mark].fullmatch(bare) or not _PLAIN.fullmatch(plain):
            return None
        read[value] = plain
    return read


def _dates(values: set[str]) -> tuple[dict[str, str], str] | None:
    """Each value in ISO 8601. Dates that read both as day-month and as month-day stay as they are."""
    parts = {}
    for value in values:
        if not (found := _DATE.fullmatch(_month_by_number(value))) or 4 not in (len(found[1]), len(found[3])):
            return None
        parts[value] = found
    readings = []
    for day_first in (True, False):
        try:
            readings.append({value: _iso(found, day_first) for value, found in parts.items()})
        except ValueError:
            continue
    dotted = all("." in value for value in values)
    if len(readings) == 2 and readings[0] != readings[1] and not dotted:
        return {value: value for value in values}, f"ambiguous: day or month first in {min(values)}"
    return (readings[0], "") if readings else None


def _month_by_number(value: str) -> str:
    if len(value) < 20 and re.search(r"[a-zA-Z]{3}.*\d{4}$", value):
        words = re.sub(r"[-,. ]+", " ", value)
        for form in ("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y"):
            with suppress(ValueError):
                return datetime.datetime.strptime(words, form).date().isoformat()
    return value


def _iso(found: re.Match[str], day_first: bool) -> str:
    one, two, three = map(int, found.group(1, 2, 3))
    order = (one, two, three) if len(found[1]) == 4 else (three, two, one) if day_first else (three, one, two)
    time = found[4] if (found[4] or "").strip("0:") else ""
    return f"{datetime.date(*order)} {time}".strip()
