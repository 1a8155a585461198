"""What a formula refers to. No formula is ever run."""

import re

from tabthink.documents.tables.cells import Cell, Row, column_index, column_letters

_REFERENCE = re.compile(r'"[^"]*"|(?<![\w.])(\$?)([A-Z]{1,3})(\$?)(\d+)(?![\w(])')
_AGGREGATE = re.compile(r"\b(?:SUM|SUBTOTAL|AGGREGATE|AVERAGE|MEDIAN|MIN|MAX|COUNTA?)\(")
#: In the last row of a declared table: `SUBTOTAL(109,Sales[Cost])`.
_OF_A_COLUMN = re.compile(r"(?:SUBTOTAL\(\d+,|SUM\()\w*\[[^\[@#]+\]\)")


def moved(formula: str, rows: int, columns: int) -> str:
    """The formula as it reads when it is copied that far down and to the right."""

    def move(found: re.Match[str]) -> str:
        if not found[2]:
            return found[0]
        letters = found[2] if found[1] else column_letters(column_index(found[2]) + columns)
        return f"{found[1]}{letters}{found[3]}{int(found[4]) + (0 if found[3] else rows)}"

    return _REFERENCE.sub(move, formula)


def summarises(rows: list[Row], at: int) -> bool:
    """Whether a row has a formula over other rows of its table, which is not one that was filled down."""
    # The cells of a CSV file have no formulas.
    for column, cell in enumerate(rows[at].cells if Cell in map(type, rows[at].cells) else []):
        if not isinstance(cell, Cell) or not cell.formula or "!" in cell.formula:
            continue
        reach = _reach(rows[at], column)
        neighbours = [rows[other] for other in (at - 1, at + 1) if 0 <= other < len(rows)]
        if _OF_A_COLUMN.fullmatch(cell.formula):
            if not any(getattr(other[column], "formula", "") == cell.formula for other in neighbours):
                return True
        elif reach and min(reach) * max(reach) > 0 and (len(reach) > 1 or _AGGREGATE.search(cell.formula)):
            numbers = [rows[at].number + offset for offset in reach]
            # A range may be drawn a little too long, or take in the header.
            inside = rows[0].number - 2 <= min(numbers) <= rows[-1].number and max(numbers) >= rows[0].number
            if inside and not any(_reach(other, column) == reach for other in neighbours):
                return True
    return False


def subtracts(row: Row) -> bool:
    """Whether a row has a formula that takes one cell of another row from another, as a profit does."""
    formulas = ((getattr(row[at], "formula", ""), _reach(row, at)) for at in row.filled)
    return any(
        0 not in reach and re.search(r"[\d)]-(?:\$?[A-Z]+\$?\d|SUM)", formula) for formula, reach in formulas
    )


def _reach(row: Row, column: int) -> set[int]:
    """How far below the row each reference in a cell's formula is."""
    formula = getattr(row[column], "formula", "")
    return {int(found[4]) - row.number for found in _REFERENCE.finditer(formula) if found[2]}
