"""A column's cells as values. A cell that a workbook stores as a number or a date is never read again."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from tabthink.documents.tables import spellings
from tabthink.documents.tables.cells import Cell, kind_of, short


@dataclass(slots=True)
class Column:
    name: str
    kind: Literal["number", "date", "text", "formula"]
    #: The value of each data row, spelled plainly. A missing one is empty, and a word among numbers stays.
    values: list[str]
    notes: list[str] = field(default_factory=list)
    #: False if figures could mislead. `notes` then says why.
    sure: bool = True


@dataclass(slots=True)
class Values:
    """The numbers or dates in all the rows of a column, before it is known which rows are data."""

    cells: Sequence[str]
    kind: Literal["number", "date", "text"]
    #: The plain spelling of each cell that is of that kind, and "" for any other.
    plain: list[str]
    spelled: spellings.Spelled | None = None

    @classmethod
    def of(cls, cells: Sequence[str], delimiter: str, mark: str) -> "Values":
        kinds = list(map(kind_of, cells))
        kind: Literal["number", "date"] = "number" if kinds.count("number") >= kinds.count("date") else "date"
        if stored := [cell.kind == kind for cell in cells if isinstance(cell, Cell)]:
            if any(stored) or "code" in kinds:
                return cls(cells, kind, [_stored(cell, kind) for cell in cells])
            # A workbook has no delimiter to tell its convention by, so 1,250 as text is ambiguous.
            delimiter = "," if all("," not in cell for cell in cells) else ";"
        written = {cell for cell, its in zip(cells, kinds, strict=True) if its == kind}
        spelled = (
            spellings.numbers(written, delimiter, mark) if kind == "number" else spellings.dates(written)
        )
        if not written or not spelled:
            return cls(cells, "text", [""] * len(cells))
        return cls(cells, kind, [spelled.plain.get(cell, "") for cell in cells], spelled)

    def column(self, name: str, data: Sequence[int]) -> Column:
        """`data` are the places of the rows that count."""
        cells, plain = [self.cells[at] for at in data], [self.plain[at] for at in data]
        written = [cell.plain if isinstance(cell, Cell) else cell for cell in cells]
        others = [cell for cell, value in zip(cells, plain, strict=True) if cell and not value]
        if unsaved := sum(map(_is_unsaved, others)):
            return Column(name, "formula", written, [f"{unsaved} saved without a value"], sure=False)
        words = [cell for cell in others if kind_of(cell) != "blank" and not _is_copied_number(cell)]
        count = len(plain) - plain.count("")
        if self.kind == "text" or not count or len(words) > count:
            # Zeros in front mark a code, which needs no excuse.
            sample = words[:100]
            mixed = bool(sample) and all(
                kind_of(word) == "number" and not re.match(r"\+|0\d", word) for word in sample
            )
            mixed = mixed and not any(getattr(word, "kind", "") == "code" for word in sample)
            return Column(name, "text", written, ["numbers that are not all written in one way"] * mixed)
        if odd := [word for word in words if any(map(str.isdigit, word))]:
            return Column(name, "text", written, [f"mostly {self.kind}s, but not {short(odd[0])!r}"])
        units = sorted({_unit(cell) for cell, value in zip(cells, plain, strict=True) if value} - {""})
        bare = "%" in units and any(
            value and not _unit(cell) for cell, value in zip(cells, plain, strict=True)
        )
        if len(units) + bare > 1:
            listed = ", ".join([*units, *["none"] * bare])
            return Column(name, "text", list(cells), [f"numbers in several units: {listed}"])
        notes = [f"in {unit}" for unit in units]
        if words:
            notes.append(f"the figures leave out {len(words)} in words, such as {short(words[0])!r}")
            kept = set(words)
            plain = [
                value or (cell if cell in kept else "") for cell, value in zip(cells, plain, strict=True)
            ]
        if not self.spelled:
            return Column(name, self.kind, plain, notes)
        notes += ["stored as text"] * any(isinstance(cell, Cell) for cell in cells)
        notes += filter(None, [self.spelled.note])
        return Column(name, self.kind, plain if self.spelled.sure else written, notes, self.spelled.sure)


def _stored(cell: str, kind: str) -> str:
    if not isinstance(cell, Cell) or cell.kind != kind or _is_copied_number(cell) or _is_unsaved(cell):
        return ""
    return cell.plain


def _is_copied_number(cell: str) -> bool:
    """A number that is merged over several rows counts once, as it does in the workbook's own sums."""
    return isinstance(cell, Cell) and cell.copy and cell.kind == "number"


def _is_unsaved(cell: str) -> bool:
    return (
        isinstance(cell, Cell) and bool(cell.formula) and cell.plain.startswith("=") and cell.kind == "number"
    )


def _unit(cell: str) -> str:
    if isinstance(cell, Cell) and cell.kind != "text":
        return cell.unit
    return "" if cell[0].isdigit() and cell[-1].isdigit() else spellings.unit_of(cell)
