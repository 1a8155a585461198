"""A table: its columns of data, and the rows that are set aside from them."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from tabthink.documents.tables import spellings
from tabthink.documents.tables.cells import Cell, Row, Sheet, is_value, kind_of
from tabthink.documents.tables.columns import Column, Values
from tabthink.documents.tables.frame import Frame, is_remark
from tabthink.documents.tables.looks import series_of
from tabthink.documents.tables.totals import totals_of


@dataclass(slots=True)
class Table:
    columns: list[Column]
    #: Where each column is in the sheet.
    places: list[int]
    body: list[Row]
    data: list[Row]
    #: Rows that the profile names, by what it says of them.
    named: dict[str, list[Row]] = field(default_factory=dict)
    #: Why the layout is unsure. There are no figures then.
    doubt: str = ""

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def cleaned(self) -> Iterator[list[str] | tuple[str, ...]]:
        """The header and the data, for code to read."""
        yield self.names
        yield from zip(*(column.values for column in self.columns), strict=True)

    def shown(self) -> Iterator[list[str]]:
        """The header and every row of the body, totals too. A workbook's cells are as it shows them."""
        yield self.names
        values = dict(zip((row.number for row in self.data), range(len(self.data)), strict=True))
        for row in self.body:
            at = values.get(row.number)
            yield [
                cell if at is None or isinstance(cell, Cell) else column.values[at] or cell
                for column, place in zip(self.columns, self.places, strict=True)
                for cell in [row[place]]
            ]


def table_of(frame: Frame, sheet: Sheet) -> Table:
    places = sorted({column for row in [*frame.header, *frame.body] for column in row.filled})
    repeats = [row.cells for row in frame.header if len(places) > 1]
    body = [row for row in frame.body if row.cells not in repeats]
    lone = [row for row in body if len(places) > 1 and _has_only_a_label(row)]
    headings = _headings(body, lone)
    rows, openings = list[Row](), set[int]()
    for above, row in zip([None, *body], body, strict=False):
        if row.number not in headings:
            if row.gap or (above and above.number in headings):
                openings.add(len(rows))
            rows.append(row)

    cells = [[row[place] for row in rows] for place in places]
    mark = spellings.decimal_mark(
        [cell for cell in each[:200] if getattr(cell, "kind", "text") == "text"] for each in cells
    )
    values = [Values.of(each, sheet.delimiter, mark) for each in cells]
    found = totals_of(rows, values, openings)
    doubt = frame.doubt or found.doubt or _overflow(frame, sheet) or _second_header(rows, values, places)
    if not doubt and len(rows) - 1 in found.kept and any(row.number in sheet.hidden_rows for row in rows):
        doubt = f"{rows[-1].name} may be the total of the rows that are not hidden"
    aside = found.totals | found.derived
    if not doubt and len(places) == 2:
        doubt = _afterthought([(row, at in openings) for at, row in enumerate(rows) if at not in aside])
    aside = set() if doubt else aside
    kept = [at for at in range(len(rows)) if at not in aside]
    data = [rows[at] for at in kept]
    columns = [each.column(name, kept) for each, name in zip(values, frame.names(places), strict=True)]
    for column, place in zip(columns, places, strict=True):
        column.notes += ["hidden in the sheet"] * (place in sheet.hidden_columns)
    numbers = {row.number for row in data} if lone or sheet.hidden_rows else set()
    named = {
        "Left out of the figures, as totals": [rows[at] for at in sorted(found.totals)],
        "Left out of the figures, as balances or worked out from the rest": [
            rows[at] for at in sorted(found.derived)
        ],
        "Left out of the figures, as headings or notes": [row for row in lone if row.number in headings],
        "Counted as data, though much like a total": [rows[at] for at in sorted(found.kept)],
        "Counted, though holding only a label": [row for row in lone if row.number in numbers],
        "Counted, though hidden in the sheet": [
            sheet.rows[each] for each in sorted(sheet.hidden_rows & numbers)
        ],
    }
    return Table(columns, places, body, data, {said: those for said, those in named.items() if those}, doubt)


def _has_only_a_label(row: Row) -> bool:
    return len(row.cells) - row.cells.count("") == 1 and bool(row.label)


def _headings(body: list[Row], lone: list[Row]) -> set[int]:
    """The numbers of the rows that head a group of rows. Any other row with only a label lacks its values."""
    numbers = {row.number for row in lone}
    opening = [
        (row, below)
        for row, below in zip(body, body[1:] if lone else [], strict=False)
        if row.number in numbers and below.number not in numbers
    ]
    headings = {row.number for row, below in opening if not below[row.filled[0]]}
    headings |= {row.number for row in lone if is_remark(row)}
    # If the body starts with such a row and has more of them, all are headings.
    if len(opening) > 1 and opening[0][0] is body[0]:
        headings |= {row.number for row, _ in opening}
    return headings


def _overflow(frame: Frame, sheet: Sheet) -> str:
    """In a CSV file, a delimiter within a value that has no quotes moves the rest of the row to the right."""
    if not sheet.delimiter or not frame.header:
        return ""
    width = max(len(row.cells) for row in frame.header)
    longer = next((row for row in frame.body if is_value(row[width]) and row[width - 1]), None)
    return f"row {longer.number} has more cells than the header" if longer else ""


def _afterthought(data: list[tuple[Row, bool]]) -> str:
    """In two columns, a last row or two after an empty row may be something else, such as a tax rate."""
    gaps = [at for at, (_, opens) in enumerate(data) if opens]
    if not gaps or len(data) - gaps[-1] > (2 if len(gaps) == 1 else 1) or gaps[-1] < 3:
        return ""
    first, above = data[gaps[-1]][0], data[gaps[-1] - 1][0]
    if not first.label or series_of(first) == series_of(above):
        return ""
    return f"{first.name} stands apart, and may not belong to it"


def _second_header(rows: list[Row], values: list[Values], places: list[int]) -> str:
    """A row with a different word, as a name is written, in each column of numbers, may start another table."""
    numeric = [(place, each) for place, each in zip(places, values, strict=True) if each.kind == "number"]
    if not numeric:
        return ""
    first = numeric[0][1]
    for at in range(1, len(rows) - 1):
        if first.plain[at] or not first.plain[at + 1] or not first.plain[at - 1]:
            continue
        words = {rows[at][place] for place, _ in numeric if kind_of(rows[at][place]) == "text"}
        new = len(words) == len(numeric) and sum(cell in words for cell in first.cells) == 1
        if new and not any(word.islower() or word.isupper() or any(map(str.isdigit, word)) for word in words):
            return f"{rows[at].name} may be the header of another table"
    return ""
