"""What the model and the user are told of a table: figures that Python computed over all its data rows."""

import statistics
from collections import Counter
from decimal import Decimal
from itertools import islice

from tabthink.documents.tables.cells import Row, csv_of, is_value, short
from tabthink.documents.tables.columns import Column
from tabthink.documents.tables.table import Table

SHOWN_COLUMNS = 40
SHOWN_ROWS = 3
#: Of the rows that are set aside, and of the notes around the table. The text has them all.
QUOTED = 6


def profile_of(table: Table, notes: list[str]) -> list[str]:
    """`notes` are the lines that stand around it."""
    shown = table.columns[:SHOWN_COLUMNS]
    if table.doubt:
        lines = [f"A table whose layout is unsure, so there are no figures: {table.doubt}."]
    else:
        lines = [f"A table of {len(table.data)} rows and {len(table.columns)} columns."]
    lines += [f"Beside the table: {short(note, 200)}" for note in notes[:QUOTED]]
    if len(notes) > QUOTED:
        lines.append("More notes stand in the text.")
    lines += [f"- {short(each.name)}" + ("" if table.doubt else f": {_describe(each)}") for each in shown]
    if more := len(table.columns) - len(shown):
        lines.append(f"- and {more} more columns")
    if not table.doubt:
        lines += [f"{said}: {_listed(rows)}." for said, rows in table.named.items()]
    first = ([short(cell) for cell in row[:SHOWN_COLUMNS]] for row in islice(table.shown(), SHOWN_ROWS + 1))
    return [*lines, "First rows:", csv_of(first).rstrip("\n")]


def _listed(rows: list[Row]) -> str:
    named = [row.name for row in rows[:QUOTED]]
    return ", ".join(named) + (f" and {len(rows) - QUOTED} more" if len(rows) > QUOTED else "")


def _describe(column: Column) -> str:
    filled = [value for value in column.values if value]
    if not filled:
        return "; ".join(["empty", *column.notes])
    facts: list[str] = [column.kind]
    if column.kind == "text":
        counts = Counter(filled)
        common = ", ".join(f"{short(value)} ({count})" for value, count in counts.most_common(3) if count > 1)
        facts.append(f"{len(counts)} distinct" + (f", most often {common}" if common else ""))
    elif column.sure:
        # Words among the values have no digits.
        values = [value for value in filled if value[-1].isdigit() or is_value(value)]
        facts = _figures(values) if column.kind == "number" else ["date", f"{min(values)} to {max(values)}"]
    if missing := len(column.values) - len(filled):
        facts.append(f"{missing} missing")
    return "; ".join([*facts, *column.notes])


def _figures(values: list[str]) -> list[str]:
    # Decimals keep a sum of money exact.
    numbers = sorted(map(Decimal, values))
    total = sum(numbers, Decimal())
    return [
        "integer" if all(value.lstrip("-").isdigit() for value in values) else "number",
        f"{_figure(numbers[0])} to {_figure(numbers[-1])}",
        f"mean {_figure(total / len(numbers), 8)}",
        f"median {_figure(statistics.median(numbers))}",
        f"sum {_figure(total)}",
    ]


def _figure(number: Decimal, digits: int = 20) -> str:
    # Digits before the point are never rounded away.
    return f"{Decimal(f'{number:.{max(digits, number.adjusted() + 3)}g}').normalize():f}"
