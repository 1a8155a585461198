"""Cuts a sheet into regions, each of which holds one table at most, with the notes around it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from tabthink.documents.tables.cells import Area, Cell, Kind, Row, is_value, kind_of, with_gaps

_YEAR = re.compile(r"(?:19|20)\d\d")


def regions_of(rows: list[Row]) -> Iterator[list[Row]]:
    """From left to right, and from top to bottom. Every cell is in exactly one."""
    waiting = [rows] if rows else []
    while waiting:
        region = waiting.pop()
        parts = _side_by_side(region) or _stacked(region)
        if len(parts) == 1:
            yield region
        else:
            waiting += reversed(parts)


def cut_out(rows: list[Row], area: Area) -> tuple[list[Row], list[Row]]:
    """The cells within `area`, and all the others."""
    inside, outside = [], []
    for row in rows:
        if area.top <= row.number <= area.bottom:
            inside.append(row.within(area.left, area.right + 1))
            cells = ["" if area.left <= at <= area.right else cell for at, cell in enumerate(row.cells)]
            row = Row(row.number, cells)
        outside.append(row)
    return with_gaps(inside), with_gaps(outside)


def is_year(cell: str) -> bool:
    return bool(_YEAR.fullmatch(cell))


def has_values(rows: list[Row], at: int) -> bool:
    """Whether a row holds numbers or dates, other than years or dates that name the columns below them."""
    row = rows[at]
    first = next((cell for cell in row.cells if is_value(cell)), None)
    if first is None or at + 1 == len(rows) or not (is_year(first) or kind_of(first) == "date"):
        return first is not None
    below, valued = (
        _next_wide(rows, at) or rows[at + 1],
        [column for column in row.filled if is_value(row[column])],
    )
    if all(kind_of(row[column]) == "date" for column in valued):
        return len(valued) < 2 or not all(kind_of(below[column]) == "number" for column in valued)
    if not all(is_year(row[column]) for column in valued) or all(is_year(below[each]) for each in valued):
        return True
    if any(_counts_years([each[column] for each in rows[at : at + 3]]) for column in valued):
        return True
    steps = {int(row[right]) - int(row[left]) for left, right in pairwise(valued)}
    if steps - {0} and max(map(abs, steps)) <= 10:
        return False
    words_over_numbers = any(kind_of(row[at]) == "text" and is_value(below[at]) for at in row.filled[1:])
    on_top = not at or row.gap or not any(map(is_value, rows[at - 1].cells))
    merged = isinstance(first, Cell) and first.span > 1
    over_names = not any(map(is_value, below.cells)) and len(below.filled) > len(row.filled)
    return not (merged or words_over_numbers or over_names or (row.bold and not below.bold and on_top))


def _counts_years(cells: list[str]) -> bool:
    """Whether a column goes on as 2020, 2021, 2022 do. Then its first cell is data, whatever stands beside it."""
    steps = (abs(int(lower) - int(upper)) for upper, lower in pairwise(cells))
    return len(cells) > 2 and all(map(is_year, cells)) and max(steps) <= 10


def _side_by_side(rows: list[Row]) -> list[list[Row]]:
    """The two sides of the first empty column that is more than a spacer within one table."""
    used: set[int] = set()
    width = max(len(row.cells) for row in rows)
    for row in rows:
        used.update(row.filled)
        if len(used) == width:
            return []
    edges = [(left, right) for left, right in pairwise(sorted(used)) if right > left + 1]
    for at, (_, edge) in enumerate(edges):
        left = with_gaps(row.within(0, edge) for row in rows)
        end = edges[at + 1][1] if at + 1 < len(edges) else width
        if _are_apart(left, with_gaps(row.within(edge, end) for row in rows)):
            return [left, with_gaps(row.within(edge, width) for row in rows)]
    return []


def _are_apart(left: list[Row], right: list[Row]) -> bool:
    numbers = {row.number for row in left}
    alone = [row for row in right if row.number not in numbers]
    if len(alone) == len(right):
        return True
    if min(max(len(row.filled) for row in side) for side in (left, right)) == 1:
        return 2 * len(alone) > len(right)
    (left_top, left_body), (right_top, right_body) = _top_of(left), _top_of(right)
    if left_top.number != right_top.number or right[-1].number > left[-1].number:
        return True
    if left_top[left_top.filled[0]] in right_top.cells:
        return True
    if left_body and right_body and kind_of(right_body[right_body.filled[0]]) != "number":
        return sum(map(is_value, right_body.cells)) < len(right_body.filled)
    return right[-1].number < left[-1].number - 1 and not any(row.gap for row in right)


def _top_of(rows: list[Row]) -> tuple[Row, Row | None]:
    """A table's likely header, and its first row of values."""
    wide = [row for row in rows[:200] if len(row.filled) > 1] or rows
    first = next((at for at in range(len(wide)) if has_values(wide, at)), None)
    return (wide[0], None) if first is None else (wide[max(0, first - 1)], wide[first])


@dataclass(slots=True)
class _Open:
    """What has been seen of the table that is being followed down the sheet."""

    header: Row | None = None
    #: The kind of each column that has had a number or a date.
    kinds: dict[int, Kind] = field(default_factory=dict)
    used: set[int] = field(default_factory=set)
    length: int = 0

    def add(self, row: Row, valued: bool) -> None:
        if not valued and not self.kinds and (not self.header or len(row.filled) > len(self.header.filled)):
            self.header = row
        self.length += 1
        if self.length < 200 or not self.kinds:
            self.used.update(row.filled)
            if valued:
                self.kinds = {at: kind_of(row[at]) for at in row.filled if is_value(row[at])} | self.kinds

    def fits(self, row: Row) -> bool:
        """Whether a row of values could be one of this table's."""
        valued = [at for at in row.filled if is_value(row[at])]
        if not self.kinds:
            return len(set(row.filled) - self.used) <= 1 and len(row.filled) + 1 >= len(self.used) // 2
        return any(self.kinds.get(at) == kind_of(row[at]) for at in valued) and (
            len(set(row.filled) - self.used) <= (len(self.used) > 2)
        )

    def ends_at(self, row: Row, below: Row | None, apart: bool, titled: bool) -> bool:
        """Whether a row of words is the header of another table."""
        if self.header and row.cells == self.header.cells:
            return apart or titled
        header = self.header or Row(0, [])
        alike = any(row[at] == header[at] for at in row.filled)
        reach = {*row.filled, *(below.filled if below else [])}
        moved = (min(reach), max(reach)) != (min(self.used), max(self.used))
        if not self.kinds:
            valued = bool(below and any(map(is_value, below.cells)))
            return apart and (alike or moved or titled or row.bold or valued)
        names = [row[at] for at in self.kinds if kind_of(row[at]) == "text"]
        if not self.header or max(row.filled) > max(self.used):
            wider = len(row.filled) > len(self.used) or (not self.header and bool(names))
            return apart or (wider and below is not None and len(below.filled) + 1 >= len(row.filled))
        if not names or (all(name.islower() for name in names) and not header.label.islower() and not alike):
            return apart and moved
        return apart or (bool(below) and (alike or titled or row.bold))


def _next_wide(rows: list[Row], at: int) -> Row | None:
    """The next row of values, past a heading or a row of units; or else the next row of several cells."""
    wide = [row for row in rows[at + 1 : at + 5] if len(row.filled) > 1]
    first = (row for row in wide[:2] if not row.gap and any(map(is_value, row.cells)))
    return next(first, wide[0] if wide else None)


def _is_title(row: Row) -> bool:
    """A single cell, or a label with its text, such as `Period:` and `First quarter`."""
    count = len(row.cells) - row.cells.count("")
    return count < 2 or (count == 2 and row.label.endswith((":", "：")) and not any(map(is_value, row.cells)))


def _stacked(rows: list[Row]) -> list[list[Row]]:
    """Rows go on in one table, also past empty rows, until they plainly start another."""
    starts, table, last = [0], _Open(), -1
    for at, row in enumerate(rows):
        if _is_title(row):
            continue
        gaps = [place for place in range(last + 1, at + 1) if rows[place].gap]
        valued = has_values(rows, at)
        if valued and gaps and table.header:
            # Another table may have the same year as the name of a column.
            valued = any(is_value(row[each]) and row[each] != table.header[each] for each in row.filled)
        if table.length and not valued:
            start = (
                _start_of_preamble(rows, starts[-1], gaps[0] if gaps else at, len(table.used))
                if table.kinds
                else None
            )
            if table.ends_at(row, _next_wide(rows, at), bool(gaps or start), titled=at > last + 1):
                starts.append(start or (gaps[0] if gaps else max(last + 1, at - 1)))
                table = _Open()
        elif table.length and gaps and not table.fits(row):
            starts.append(gaps[0])
            table = _Open()
        table.add(row, valued)
        last = at
    return [rows[start:end] for start, end in pairwise([*starts, len(rows)])]


def _start_of_preamble(rows: list[Row], top: int, end: int, width: int) -> int | None:
    """Where a few labelled values start that end at `end`, such as the number of the invoice that follows them."""
    start = next((at for at in range(end - 1, max(top + 1, end - 6), -1) if rows[at].gap), None)
    if start is None:
        return None
    block = rows[start:end]
    pairs = [row for row in block if not _is_title(row)]
    if not 0 < len(pairs) <= 2 or any(len(row.filled) > 2 for row in pairs):
        return None
    # Between two empty rows, such rows may as well be the last of a table of two columns.
    return start if width > 2 or not rows[end].gap else None
