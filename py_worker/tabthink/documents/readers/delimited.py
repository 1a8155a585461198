"""The rows of a CSV or TSV file."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from tabthink.documents.limits import SIZE_LIMIT, refusal
from tabthink.documents.tables.cells import Sheet, kind_of, tidy

#: In order of preference: a comma may also stand in a number, and a semicolon seldom stands in a value.
_DELIMITERS = "\t;,|"
#: Excel's own way to name the delimiter.
_DECLARED = re.compile(r'"?sep=(.)"?\n', re.IGNORECASE)
#: As a table is copied out of a chat.
_FENCED = re.compile(r"```\w*\n(.*)```\s*", re.DOTALL)
#: After a quote that never closes, the rest of the file is read again. So there may be only so many.
_STRAY_QUOTES = 200


def sheet_of_csv(text: str) -> Sheet:
    csv.field_size_limit(SIZE_LIMIT)
    if fenced := _FENCED.fullmatch(text):
        text = fenced[1]
    if declared := _DECLARED.match(text):
        delimiter, text = declared[1], text[declared.end() :]
    else:
        delimiter = _delimiter_of(text[:100_000])
    sheet = Sheet(delimiter=delimiter)
    for number, cells in enumerate(_records(text, delimiter), 1):
        sheet.add(number, list(map(tidy, cells)))
    return sheet


def _delimiter_of(start: str) -> str:
    delimiter = max(_DELIMITERS, key=lambda each: _evenness(start, each))
    first, *others = [line for line in start.splitlines()[:200] if line.strip()] or [""]
    with_commas = [line for line in others if "," in line]
    if delimiter == "," and "," not in first and all(_is_one_value(line) for line in with_commas):
        return "\t"
    return delimiter


def _is_one_value(line: str) -> bool:
    """Under a header of one cell, `1,5` is a number and `Smith, John` is a name."""
    return kind_of(line.strip()) == "number" or (
        line.count(",") == 1 and ", " in line and not line[-1].isdigit()
    )


def _evenness(text: str, delimiter: str) -> int:
    """How many of the first rows it splits into the most common number of cells, if that is more than one."""
    widths = Counter(len(row) for row in islice(_records(text, delimiter, limited=False), 200) if row)
    split = max((count for width, count in widths.items() if width > 1), default=0)
    # One column, some of whose values hold the delimiter, is best read with a delimiter that splits nothing.
    mostly_split = 2 * split >= widths[1] or (split > 1 and widths[1] < 15 and delimiter != ",")
    return split if mostly_split else -split


def _records(text: str, delimiter: str, *, limited: bool = True) -> Iterator[list[str]]:
    """A line whose quotes are wrong is read by itself, so that it cannot swallow the lines after it."""
    lines, strays = io.StringIO(text), 0
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    while True:
        start = lines.tell()
        try:
            yield next(reader)
        except StopIteration:
            return
        except csv.Error:
            lines.seek(start)
            line = lines.readline()
            unclosed = line.count('"') % 2
            if limited and (strays := strays + unclosed) > _STRAY_QUOTES:
                number = text.count("\n", 0, start) + 1
                message = f"has many quotation marks that never close, such as in line {number}."
                raise refusal("quotes", message, "Save it again from a spreadsheet.", line=number) from None
            quoting = csv.QUOTE_NONE if unclosed else csv.QUOTE_MINIMAL
            yield next(csv.reader([line], delimiter=delimiter, skipinitialspace=True, quoting=quoting))  # type: ignore[arg-type]
