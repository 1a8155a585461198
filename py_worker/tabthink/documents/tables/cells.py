"""A sheet as a reader hands it over: rows of cells, with what a workbook knows about each."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise
from typing import Literal

from tabthink.documents.limits import check_cells
from tabthink.documents.marks import styled

#: `blank` is an empty cell, or a sign for a missing value such as `n/a`. A `code`, such as a postcode or
#: a duration, is stored as a number and gets no figures.
Kind = Literal["number", "date", "code", "text", "blank"]

CURRENCY = (
    r"(?:US|CA|AU|NZ|HK|[RAC])?\$|[€£¥￥₹₩₽₺₪฿元円]"
    r"|\b(?:USD|EUR|GBP|CHF|JPY|CNY|RMB|CAD|AUD|INR|SEK|NOK|DKK|PLN|kr|zł|Kč)\b"
)
_MISSING = re.compile(r"|[-–—?.]{1,3}|n/?a|n\.a\.|nan|null|none|#[a-z/0]+[!?]|#n/a|err:\d+", re.IGNORECASE)
_NUMBER = re.compile(
    rf"[-+−(\s]*(?:(?:{CURRENCY})[-+−(\s]*)?[.,]?\d[\d.,'’\s]*(?:[eE][-+]?\d+)?[)\s]*(?:{CURRENCY}|[%％])?[-)\s]*"
    rf"|(?:{CURRENCY})\s*-|-\s*(?:{CURRENCY})"
)
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    rf"(?:\d{{1,4}}[-./年]\d\d?[-./月]\d{{1,4}}日?|\d\d?[-. ]+{_MONTH}[-, ]+\d{{2,4}}|{_MONTH} \d\d?,? \d{{4}}|\d+:\d\d)"
    r"(?:[ T:,][\d:.+ apmz-]*)?",
    re.IGNORECASE,
)


class Cell(str):
    """A workbook's cell, as the workbook shows it. The cells of a CSV file are plain strings."""

    __slots__ = ("bold", "copy", "formula", "kind", "plain", "span", "unit")

    #: The stored type.
    kind: Kind
    #: The stored value: a number in full, without its unit, and a percentage times 100.
    plain: str
    unit: str
    bold: bool
    #: In Excel's notation, without the equals sign.
    formula: str
    #: How many columns it is merged over.
    span: int
    #: It repeats the cell above, with which it is merged.
    copy: bool

    @classmethod
    def of(cls, shown: str, kind: Kind = "text", plain: str | None = None, unit: str = "") -> "Cell":
        cell = cls(tidy(shown))
        cell.kind, cell.plain, cell.unit = kind, str(cell) if plain is None else plain, unit
        cell.bold, cell.formula, cell.span, cell.copy = False, "", 1, False
        return cell

    def struck(self) -> "Cell":
        return Cell.of(styled([("struck", self)]), self.kind, self.plain, self.unit)


@dataclass(slots=True)
class Row:
    #: Counted from 1, as a spreadsheet does.
    number: int
    cells: list[str]
    #: An empty row stands above it.
    gap: bool = False

    def __getitem__(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""

    @property
    def filled(self) -> list[int]:
        """The columns that hold something."""
        return [column for column, cell in enumerate(self.cells) if cell]

    @property
    def bold(self) -> bool:
        return all(isinstance(cell, Cell) and cell.bold for cell in self.cells if cell)

    @property
    def label(self) -> str:
        """The first cell that holds text."""
        return next((cell for cell in self.cells if kind_of(cell) == "text"), "")

    @property
    def name(self) -> str:
        """How a profile refers to it."""
        return f"row {self.number}" + (f" ({short(self.label)})" if self.label else "")

    def within(self, left: int, right: int) -> "Row":
        """The same row with the cells outside those columns emptied. `right` is not included."""
        return Row(self.number, [""] * left + self.cells[left:right])


@dataclass(slots=True, frozen=True)
class Area:
    """Rows are counted from 1 and columns from 0. Both ends are included."""

    top: int
    left: int
    bottom: int
    right: int


@dataclass(slots=True)
class Sheet:
    #: None for a CSV file.
    name: str | None = None
    #: By their numbers. Empty rows are left out.
    rows: dict[int, Row] = field(default_factory=dict)
    hidden: bool = False
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)
    #: Tables that the workbook declares, each with its header row.
    declared: list[Area] = field(default_factory=list)
    #: Comments, text boxes, and marks for what was not read.
    extras: list[str] = field(default_factory=list)
    #: Of a CSV file.
    delimiter: str = ""
    width: int = 0

    def add(self, number: int, cells: list[str]) -> None:
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            self.rows[number] = Row(number, cells)
            self.width = max(self.width, len(cells))
            check_cells(self.width, len(self.rows))

    def place(self, number: int, column: int) -> str:
        """A cell's address, with what its row is called, since the text shows no addresses."""
        label = self.rows[number].label if number in self.rows else ""
        return f"{column_letters(column)}{number}" + (f" ({short(label)})" if label else "")

    def merge(self, area: Area) -> None:
        """Repeats a merged cell in each of its rows, so that a row can be read by itself."""
        first = self.rows[area.top][area.left] if area.top in self.rows else ""
        if not isinstance(first, Cell):
            return
        first.span = area.right - area.left + 1
        for number in range(area.top + 1, min(area.bottom, area.top + 10_000) + 1):
            if (row := self.rows.get(number)) and not row[area.left]:
                copy = Cell.of(first, first.kind, first.plain, first.unit)
                copy.bold, copy.span, copy.copy = first.bold, first.span, True
                row.cells += [""] * (area.left + 1 - len(row.cells))
                row.cells[area.left] = copy


def column_index(letters: str) -> int:
    """0 for A."""
    index = 0
    for letter in letters:
        index = index * 26 + ord(letter) - 64
    return index - 1


def column_letters(index: int) -> str:
    return (column_letters(index // 26 - 1) if index >= 26 else "") + chr(65 + index % 26)


def tidy(text: str) -> str:
    return unicodedata.normalize("NFC", text.strip().strip("\u200b\ufeff"))


def kind_of(cell: str) -> Kind:
    """A workbook's number or date has its stored type. Any text is judged by how it looks."""
    return cell.kind if isinstance(cell, Cell) and cell.kind != "text" else _look_of(cell)


@lru_cache(maxsize=1 << 16)
def _look_of(text: str) -> Kind:
    if len(text) > 40:
        return "text"
    text = unicodedata.normalize("NFKC", text) if max(text, default="") >= "０" else text
    if _DATE.fullmatch(text):
        return "date"
    return "number" if _NUMBER.fullmatch(text) else "blank" if _MISSING.fullmatch(text) else "text"


def is_value(cell: str) -> bool:
    """Whether it is a number, a date or a code."""
    return kind_of(cell) in ("number", "date", "code")


def with_gaps(rows: Iterable[Row]) -> list[Row]:
    """The rows that hold something, with `gap` set. In a file that is double-spaced, one empty row is no gap."""
    kept = [row for row in rows if any(row.cells)]
    steps = [row.number - above.number for above, row in pairwise(kept)]
    usual = min(steps) if len(steps) > 1 else 1
    for row, step in zip(kept[1:], steps, strict=True):
        row.gap = step > usual
    return kept


def csv_of(rows: Iterable[Iterable[str]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()


def short(text: str, length: int = 40) -> str:
    line = " ".join(text.split())
    return line if len(line) <= length else line[: length - 1] + "…"
