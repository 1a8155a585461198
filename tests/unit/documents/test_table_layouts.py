"""Tables written in the ways that people write them: no cell is lost, and no figure is wrong."""

import csv
import datetime
import io
import os
import random
import re
from dataclasses import dataclass, field
from decimal import Decimal

import openpyxl
import pytest
from openpyxl.styles import Font
from openpyxl.utils import get_column_letter

from tabthink.documents.readers import read_document

SEEDS = range(int(os.environ.get("TABLE_SEEDS", 400)))
NAMES = "Rent Power Water Wages Fuel Paper Travel Phone Repairs Tools Insurance Postage Cleaning Coffee Ink".split()  # noqa: SIM905
GROUPS = ["North", "South", "East", "West"]
HEADS = "Cost Amount Budget Spent Units Sales Income Hours Weight Paid Owed Stock".split()  # noqa: SIM905
TOTALS = [
    "Total",
    "Total costs",
    "TOTAL:",
    "Sum",
    "Everything",
    "Balance due",
    "Zusammen",
    "Kaikki",
    "合计",
    "Σ",
    "",
]
SUBTOTALS = ["{} total", "Subtotal", "{} in all", "Mellomregning", "小计", ""]
TITLES = [
    ["Budget for 2026"],
    ["Example Ltd"],
    ["Period:", "First quarter"],
    ["Invoice no.", 88],
    ["All amounts are net"],
]
NOTES = ["Source: the ledger", "* Estimated", "Checked on 3 May.", "Note: prices may change"]


@dataclass
class Sum:
    """A total, of rows that are counted from the table's top."""

    value: Decimal
    rows: list[int]


@dataclass
class Written:
    rows: list[list] = field(default_factory=list)
    bold: set[int] = field(default_factory=set)
    #: Top, left, bottom and right.
    merged: list[tuple] = field(default_factory=list)
    #: The data of each column of numbers, by the last word of its name.
    truth: dict[str, list[Decimal]] = field(default_factory=dict)


def write_table(dice, heads, workbook):
    written, rows = Written(), []
    chance = lambda share: dice.random() < share  # noqa: E731
    grouped, dated = (
        dice.choice(["", "", "column", "merged" if workbook else "once", "headings"]),
        chance(0.25),
    )
    labels = (
        ["Region"] * (grouped in ("column", "merged", "once")) + ["Day"] * dated + [f"Item {heads[0][:2]}"]
    )
    top, step = (
        dice.choice([12, 99, 5000]),
        dice.choice([Decimal(1), Decimal(10), Decimal("0.01"), Decimal("0.25")]),
    )
    rows += dice.sample(TITLES, dice.choice([0, 0, 1, 2]))
    rows += [[]] * (bool(rows) and chance(0.6))
    if len(heads) > 1 and chance(0.15):
        written.merged.append((len(rows), len(labels), len(rows), len(labels) + len(heads) - 1))
        rows.append([None] * len(labels) + ["Plan"])
    written.bold |= {len(rows)} if chance(0.5) else set()
    rows.append([*labels, *heads])
    if chance(0.15):
        rows.append([None] * len(labels) + [dice.choice(["$", "(kg)", "EUR", "[h]"]) for _ in heads])
    data, names, subtotal = (
        [],
        iter(dice.sample(NAMES, len(NAMES))),
        dice.choice([None, *SUBTOTALS]) if grouped else None,
    )

    def add_total(label, places):
        sums = [
            Sum(sum(rows[at][len(labels) + column] for at in places), places) for column in range(len(heads))
        ]
        written.bold |= {len(rows)} if written.bold else set()
        rows.append([label or None, *[None] * (len(labels) - 1), *sums])

    for group in dice.sample(GROUPS, dice.randint(2, 3)) if grouped else [""]:
        rows += [[group]] * (grouped == "headings")
        start = len(rows)
        for at in range(dice.randint(2, 5) if grouped else dice.randint(3, 9)):
            day = datetime.date(2026, dice.randint(1, 12), dice.randint(13, 28))
            first = [group if grouped == "column" or not at else None] * (labels[0] == "Region") + [
                day
            ] * dated
            rows.append([*first, next(names), *(dice.randint(1, top) * step for _ in heads)])
        data += range(start, len(rows))
        written.merged += [(start, 0, len(rows) - 1, 0)] * (grouped == "merged")
        if subtotal is not None:
            add_total(subtotal.format(group), list(range(start, len(rows))))
        rows += [[]] * chance(0.15)
    if chance(0.65):
        add_total(dice.choice(TOTALS), data)
    if chance(0.4):
        rows += [[]] * chance(0.5) + [[dice.choice(NOTES)]]
    written.rows = rows
    written.truth = {
        head: [rows[at][len(labels) + column] for at in data] for column, head in enumerate(heads)
    }
    return written


def write_sheet(dice, workbook):
    """Each table with the row and the column of its corner."""
    heads, placed, beside = iter(dice.sample(HEADS, len(HEADS))), [], dice.random() < 0.3
    row, column = dice.choice([(0, 0), (0, 0), (2, 1)])
    for _ in range(dice.choice([1, 1, 2, 3])):
        table = write_table(dice, [next(heads) for _ in range(dice.randint(1, 3))], workbook)
        placed.append((table, row, column))
        if beside:
            column += max(map(len, table.rows)) + 1
        else:
            row += len(table.rows) + dice.randint(1, 2)
    return placed


def cells_of(placed):
    for table, top, left in placed:
        for down, row in enumerate(table.rows):
            yield from (
                (table, top, down, left + at, cell) for at, cell in enumerate(row) if cell is not None
            )


def as_xlsx(placed, dice):
    book, formulas, file = openpyxl.Workbook(), dice.random() < 0.4, io.BytesIO()
    for table, top, down, column, value in cells_of(placed):
        if isinstance(value, Sum):
            addresses = [f"{get_column_letter(column + 1)}{top + at + 1}" for at in value.rows]
            value = f"=SUM({','.join(addresses)})" if formulas else value.value
        book.active.cell(top + down + 1, column + 1, value).font = Font(bold=down in table.bold)
    for table, top, left in placed:
        for first, start, last, end in table.merged:
            book.active.merge_cells(None, top + first + 1, left + start + 1, top + last + 1, left + end + 1)
    book.save(file)
    return file.getvalue(), formulas


def as_csv(placed, dice):
    delimiter, marks, unit = dice.choice(
        [(",", ",.", "${}"), (";", ".,", "{} €"), ("\t", ",.", "{}"), (";", " ,", "{}")]
    )
    grid, grouping, unit = {}, dice.choice(["", ","]), dice.choice([unit, "{}"])
    for _, top, down, column, value in cells_of(placed):
        value = value.value if isinstance(value, Sum) else value
        if isinstance(value, Decimal):
            value = unit.format(f"{value:{grouping}f}".translate(str.maketrans(",.", marks)))
        grid[top + down, column] = (
            f"{value:%d.%m.%Y}" if delimiter == ";" and isinstance(value, datetime.date) else value
        )
    height, width = (max(place[axis] for place in grid) + 1 for axis in (0, 1))
    text = io.StringIO()
    rows = ([grid.get((row, column)) for column in range(width)] for row in range(height))
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue().encode()


def check(seed):
    """Gives how many of the columns of numbers got figures, and how many there are."""
    dice = random.Random(seed)
    workbook = seed % 2 == 0
    placed = write_sheet(dice, workbook)
    data, formulas = as_xlsx(placed, dice) if workbook else (as_csv(placed, dice), False)
    sections = read_document("a.xlsx" if workbook else "a.csv", data)[0].sections
    text = "\n".join(section.text for section in sections)
    digits = re.sub(r"(?<=\d)[., ](?=\d)", "", text)
    for *_, cell in cells_of(placed):
        if isinstance(cell, str):
            assert cell in text
        elif isinstance(cell, Decimal) or (isinstance(cell, Sum) and not formulas):
            assert str(getattr(cell, "value", cell)).replace(".", "").strip("0") in digits
    truth = {head: values for table, *_ in placed for head, values in table.truth.items()}
    stated = 0
    for profile in filter(None, (section.profile for section in sections)):
        for name, *figures in re.findall(
            r"(?m)^- (.*): \w+; (\S+) to (\S+); mean (\S+); median \S+; sum ([^;\s]+)", profile
        ):
            (values,) = [truth[word] for word in name.split() if word in truth]
            low, high, mean, total = map(Decimal, figures)
            assert (low, high, total) == (min(values), max(values), sum(values))
            assert mean == pytest.approx(sum(values) / len(values))
            assert profile.startswith(f"A table of {len(values)} rows")
            stated += 1
    return stated, len(truth)


def test_every_cell_is_read_and_every_figure_is_true():
    stated = columns = 0
    for seed in SEEDS:
        try:
            counts = check(seed)
        except Exception as error:
            error.add_note(f"Seed {seed}")
            raise
        stated, columns = stated + counts[0], columns + counts[1]
    # Stating nothing would be true too.
    assert stated > 0.9 * columns
