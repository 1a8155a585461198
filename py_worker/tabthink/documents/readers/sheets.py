"""The rows of a CSV file or of a workbook's sheets. A formula gives its stored value, and is never run."""

import csv
import datetime
import io
import re
import warnings
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from itertools import islice

from tabthink.documents.limits import CELL_LIMIT, SIZE_LIMIT, UNPACKED_LIMIT, check_archive, refusal
from tabthink.documents.profile import section_of
from tabthink.documents.table import Table, table_of
from tabthink.protocol.documents import Section

Read = tuple[list[Section], dict[str, bytes]]

#: In order of preference: a comma may also stand in a number, and a semicolon seldom stands in a value.
_DELIMITERS = "\t;,|"
#: Excel's own way to name the delimiter.
_DECLARED = re.compile(r'"?sep=(.)"?\n', re.IGNORECASE)
#: As a table is copied out of a chat.
_FENCED = re.compile(r"```\w*\n(.*)```\s*", re.DOTALL)


def read_csv(name: str, text: str) -> Read:
    csv.field_size_limit(SIZE_LIMIT)
    if fenced := _FENCED.fullmatch(text):
        text = fenced[1]
    if declared := _DECLARED.match(text):
        delimiter, text = declared[1], text[declared.end() :]
    else:
        delimiter = max(_DELIMITERS, key=lambda each: _evenness(text[:100_000], each))
    rows = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    return _gather({(name, None): table_of(rows, decimal_comma=delimiter == ";")})


def _evenness(text: str, delimiter: str) -> int:
    """How many of the first rows it splits into the most common number of cells, if that is more than one."""
    rows = islice(csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True), 200)
    widths = Counter(len(row) for row in rows if row)
    split = max((count for width, count in widths.items() if width > 1), default=0)
    # One column, some of whose values hold the delimiter, is best read with a delimiter that splits nothing.
    return split if 2 * split >= widths[1] else -split


def read_workbook(name: str, data: bytes, progress: Callable[[int, int], None]) -> Read:
    import openpyxl

    check_archive(data, UNPACKED_LIMIT)
    tables: dict[tuple[str, str | None], Table | None] = {}
    room = CELL_LIMIT

    def cells(row: tuple[object, ...]) -> list[str]:
        nonlocal room
        if (room := room - max(1, len(row))) < 0:
            raise refusal("cells", f"has more than {CELL_LIMIT:,} cells.", "Split it.", limit=CELL_LIMIT)
        return [_written(value) for value in row]

    # It warns of styles and extensions that it leaves out.
    with (
        warnings.catch_warnings(action="ignore"),
        closing(
            openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
        ) as book,
    ):
        for done, sheet in enumerate(book.worksheets, 1):
            # Some programs declare a wrong size.
            sheet.reset_dimensions()
            file = f"{name.rpartition('.')[0]}.{sheet.title.replace('/', '-')}.csv"
            tables[file, sheet.title] = table_of(map(cells, sheet.iter_rows(values_only=True)))
            progress(done, len(book.worksheets))
    return _gather(tables)


def _written(value: object) -> str:
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, float):
        # A spreadsheet shows 15 digits.
        return f"{value:.15g}"
    return "" if value is None else str(value)


def _gather(tables: dict[tuple[str, str | None], Table | None]) -> Read:
    """`tables` are by file name and sheet."""
    filled = {key: table for key, table in tables.items() if table}
    sections = [section_of(table, file, sheet) for (file, sheet), table in filled.items()]
    return sections, {file: table.to_csv().encode() for (file, _), table in filled.items()}
