"""Finds the header and the body in a region of a sheet. The rows before and after them are notes."""

import re
from collections import Counter
from dataclasses import dataclass, field

from tabthink.documents.tables.cells import CURRENCY, Cell, Row, is_value, kind_of, short
from tabthink.documents.tables.regions import has_values, is_year

#: Such as `$`, `[m]`, `(in €)`, `kg` or `km/h`.
_UNIT = re.compile(
    rf"[(\[].+[)\]]|.*(?:{CURRENCY}|[%°]).*|[kmcµMG]?(?:[gmlstWVAJN]|Wh|Pa|Hz)[²³23]?(?:/\w+)?|h|min|pcs|units?|-"
)
#: A sentence, a footnote, or a label with its value, such as `Source: ERP`.
_REMARK = re.compile(r"^[*†#(]|[:：]\s*\D|[:：] |[:：.!。]$|.{60}")
#: Rows that are looked at to tell what the columns hold.
_SAMPLE = 200


@dataclass(slots=True)
class Frame:
    above: list[Row] = field(default_factory=list)
    #: Several rows for groups of columns, or for units. None at all if the table starts with its data.
    header: list[Row] = field(default_factory=list)
    body: list[Row] = field(default_factory=list)
    below: list[Row] = field(default_factory=list)
    #: Why the layout is unsure.
    doubt: str = ""

    @property
    def rows(self) -> list[Row]:
        return [*self.above, *self.header, *self.body, *self.below]

    @property
    def is_form(self) -> bool:
        """Whether it is labels beside values of all kinds, such as a name, a date and an amount."""
        kinds = {kind_of(row[row.filled[-1]]) for row in self.body if len(row.filled) == 2}
        return {"number", "date"} <= kinds and all(len(row.filled) <= 2 for row in self.body)

    @property
    def looks_like_notes(self) -> bool:
        """Whether it is scattered words, or labels with their values, such as an invoice's sender and date."""
        rows = [*self.header, *self.body]
        if len(rows) > 12 or (self.header and self.header[-1].bold):
            return False
        if any(row.label.endswith((":", "：")) for row in rows[:2]):
            return True
        width = len({column for row in rows for column in row.filled})
        kinds = {kind_of(row[row.filled[-1]]) for row in self.body}
        if width > 2:
            worded = not any(is_value(cell) for row in rows for cell in row.cells)
            return worded and sum(len(row.filled) for row in self.body) < 0.7 * width * len(self.body)
        return not self.header or len(self.body) < 2 or kinds == {"text"} or self.is_form

    def names(self, columns: list[int]) -> list[str]:
        """A group's name goes before the name of each of its columns."""
        parts: dict[int, list[str]] = {column: [] for column in columns}
        for row, lower in zip(self.header, [*self.header[1:], None], strict=False):
            group, reach = "", 0
            for column in columns:
                if cell := row[column]:
                    span = cell.span if isinstance(cell, Cell) else 1
                    grouping = lower and lower[column] not in ("", cell) and column != columns[0]
                    group, reach = cell, column + span if span > 1 or not grouping else columns[-1] + 1
                if column < reach and group != "-" and group not in parts[column]:
                    parts[column].append(group)
        return [
            " ".join(" ".join(parts[at]).split()) or f"column {place}" for place, at in enumerate(columns, 1)
        ]


def frame_of(rows: list[Row]) -> Frame:
    width = max(len(row.filled) for row in rows[:_SAMPLE])
    wide = [at for at, row in enumerate(rows[:_SAMPLE]) if len(row.filled) >= min(2, width)]
    first = next((at for at in wide if has_values(rows, at)), None)
    valued = _valued_columns(rows[first:]) if first is not None else []
    if first is None or not valued:
        frame = _all_words(rows, wide)
    else:
        leading = [at for at in wide if at < first]
        # Over one column of values, the header may be a single cell, as the labels need no name.
        if not leading and first and rows[first - 1].filled == valued:
            leading = [first - 1]
        frame = _with_values(rows, leading, first, valued)
    end = _end_of(frame.body, valued, width)
    frame.body, frame.below = frame.body[:end], frame.body[end:]
    return frame


def is_remark(row: Row) -> bool:
    """Whether a row's only cell is plainly a heading or a note, and no label whose values are missing."""
    cell = row.label
    return bool(row.gap or row.bold or _REMARK.search(cell) or (isinstance(cell, Cell) and cell.span > 1))


def _valued_columns(rows: list[Row]) -> list[int]:
    """The columns that hold at least as many numbers and dates as words."""
    lead: Counter[int] = Counter()
    for row in rows[:_SAMPLE]:
        for column in row.filled:
            lead[column] += 2 if is_value(row[column]) else -(kind_of(row[column]) == "text")
    return [column for column, count in lead.items() if count > 0]


def _all_words(rows: list[Row], wide: list[int]) -> Frame:
    counts = Counter(len(rows[at].filled) for at in wide)
    usual = max(counts, key=lambda count: (counts[count], count))
    bold = next((at for at in wide[:10] if rows[at].bold and len(rows[at].filled) >= usual), None)
    # The cell above the rows' labels may be empty.
    left = min(rows[at].filled[0] for at in wide)
    top = bold or next(at for at in wide if len(rows[at].filled) + (not rows[at][left]) >= usual)
    if usual == 1 and len(rows) > 2 and rows[1].gap:
        top = 1
    end = top + 1
    if end < len(rows) and not rows[end][left] and set(rows[end].filled) - set(rows[top].filled):
        end += 1
    return _headed(rows, top, end)


def _with_values(rows: list[Row], leading: list[int], first: int, valued: list[int]) -> Frame:
    """`leading` are the rows of words before the `first` row of values."""
    left, width = min(row.filled[0] for row in rows[first:][:_SAMPLE]), len(rows[first].filled)

    def fullness(at: int) -> int:
        return len({*rows[at].filled, left})

    most = max(map(fullness, leading), default=0)
    named = [at for at in leading if fullness(at) == most and 2 * len(rows[at].filled) >= width]
    if not named:
        return Frame(rows[:first], [], rows[first:], doubt=_doubt_of_first(rows[first:], valued))
    # A header is bold if any row is, and a note is set off from it by an empty row.
    marked = [at for at in named if rows[at].bold or rows[at].gap]
    plain = [at for at in named if not rows[at].label.endswith((":", "："))]
    top = marked[-1] if marked else (plain or named)[0]
    if width == 1:
        top = next((at for at in reversed(named) if not _is_data(rows[at], valued)), top)
    end = top + 1
    while end < first and _goes_with(rows[end], rows[end - 1], valued, left):
        end += 1
    frame = _headed(rows, top, end)
    rivals = [at for at in named if at >= end and not _is_data(rows[at], valued)]
    if rivals and most <= 2 and not rows[top].bold:
        frame.doubt = f"its header may be row {rows[top].number} or row {rows[rivals[-1]].number}"
    return frame


def _headed(rows: list[Row], top: int, end: int) -> Frame:
    while top and not rows[top].gap and _names_groups(rows[top - 1], rows[top]):
        top -= 1
    return Frame(rows[:top], rows[top:end], rows[end:])


def _names_groups(row: Row, header: Row) -> bool:
    """Whether the row above a header names groups of its columns."""
    names, left = [header[at] for at in header.filled], header.filled[0]
    groups = [row[at] for at in row.filled if at > left or (at == left and len(row.filled) > 1)]
    if not groups or row.label.endswith((":", "：")) or max(row.filled) > max(header.filled) + 1:
        return False
    merged = any(isinstance(cell, Cell) and 1 < cell.span < len(names) for cell in groups)
    return (
        merged
        or len(set(names)) < len(names)
        or (len(row.filled) > 1 and not set(row.filled) <= set(header.filled))
    )


def _goes_with(row: Row, header: Row, valued: list[int], left: int) -> bool:
    """Whether the row of words under a header gives its units, or the names within its groups."""
    over_values = [row[at] for at in valued if row[at]]
    if over_values and all(map(_UNIT.fullmatch, over_values)) and set(over_values) != {"-"}:
        return True
    if all(kind_of(cell) == "blank" for cell in over_values) and set(row.filled) <= set(header.filled):
        return False
    if len(row.filled) == 1 and row[left]:
        return False
    names = [header[at] for at in header.filled]
    return row[left] in ("", "-", header[left]) or left in valued or len(set(names)) < len(names)


def _is_data(row: Row, valued: list[int]) -> bool:
    """Whether words in place of values look like `absent` or `n/a`, and not like the names of columns."""
    words = [row[at] for at in valued if kind_of(row[at]) == "text"]
    return len(set(words)) < len(valued) or all(word.islower() and not row.label.islower() for word in words)


def _doubt_of_first(rows: list[Row], valued: list[int]) -> str:
    """In a table with no row of words on top, a lone year in the first row may be the name of its column."""
    cells = [(rows[0][at], rows[1][at]) for at in valued if rows[0][at]] if len(rows) > 1 else []
    if cells and all(is_year(top) and not is_year(lower) for top, lower in cells):
        return f"row {rows[0].number} ({short(cells[0][0])}) may be its header or data"
    return ""


def _end_of(body: list[Row], valued: list[int], width: int) -> int:
    """Where the notes under a table start. A last row that merely lacks its values is still data."""
    start = len(body)
    while (
        start and 2 * len(body[start - 1].filled) <= width and not any(map(is_value, body[start - 1].cells))
    ):
        start -= 1
    if any(kind_of(row[at]) == "text" for row in body[start:] for at in valued if at != body[0].filled[0]):
        return start
    remarks = (at for at in range(start, len(body)) if len(body[at].filled) == 1 and is_remark(body[at]))
    end = next(remarks, len(body))
    last_gap = next((at for at in range(end - 1, max(0, end - 12), -1) if body[at].gap), end)
    return last_gap if all(row.label.endswith((":", "：")) for row in body[last_gap:end]) else end
