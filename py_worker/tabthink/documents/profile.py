"""What the model and the user are told of a table: figures that Python computed over all its rows."""

import statistics
from collections import Counter
from decimal import Decimal
from itertools import islice

from tabthink.documents.table import Column, Table, csv_of
from tabthink.protocol.documents import Section

#: Characters of a table's rows that are searched. Run has them all.
SEARCHED = 1_000_000
SHOWN_COLUMNS = 40
SHOWN_ROWS = 3


def section_of(table: Table, file: str, sheet: str | None) -> Section:
    """`file` is the table's name in Run's working folder."""
    lines, length = [], 0
    for row in table.rows():
        lines.append(csv_of([[" ".join(cell.split()) for cell in row]]))
        if (length := length + len(lines[-1])) > SEARCHED:
            break
    count, shown = len(table.columns[0].values), table.columns[:SHOWN_COLUMNS]
    profile = [f"A table of {count} rows and {len(table.columns)} columns."]
    profile += [f"Beside the table: {_short(line, 200)}" for line in table.outside[:5]]
    profile += [f"- {_short(column.name)}: {_describe(column)}" for column in shown]
    if more := len(table.columns) - len(shown):
        profile.append(f"- and {more} more columns")
    first = ([_short(cell) for cell in row[:SHOWN_COLUMNS]] for row in islice(table.rows(), SHOWN_ROWS + 1))
    profile += ["First rows:", csv_of(first).rstrip("\n")]
    if len(lines) <= count:
        profile.append(f"Only the first {len(lines) - 1} rows are searched.")
    profile.append(f"Python code can open all of it as {file!r} (UTF-8, commas, one header row).")
    return Section("".join(lines), sheet=sheet, profile="\n".join(profile))


def _describe(column: Column) -> str:
    values = [value for value in column.values if value]
    if not values:
        return "empty"
    facts: list[str] = [column.kind]
    if column.kind == "text":
        counts = Counter(values)
        common = ", ".join(
            f"{_short(value)} ({count})" for value, count in counts.most_common(3) if count > 1
        )
        facts.append(f"{len(counts)} distinct" + (f", most often {common}" if common else ""))
    elif column.kind != "date":
        # Decimals keep a sum of money exact.
        numbers = [Decimal(value) for value in values]
        total = sum(numbers, Decimal())
        facts.append(f"{_figure(min(numbers))} to {_figure(max(numbers))}")
        facts.append(f"mean {_figure(total / len(numbers), 8)}")
        facts += [f"median {_figure(statistics.median(numbers))}", f"sum {_figure(total)}"]
    elif not column.note:
        facts.append(f"{min(values)} to {max(values)}")
    if missing := len(column.values) - len(values):
        facts.append(f"{missing} missing")
    return "; ".join(filter(None, [*facts, column.note]))


def _figure(number: Decimal, digits: int = 20) -> str:
    return f"{Decimal(f'{number:.{digits}g}').normalize():f}"


def _short(text: str, length: int = 40) -> str:
    line = " ".join(text.split())
    return line if len(line) <= length else line[: length - 1] + "…"
