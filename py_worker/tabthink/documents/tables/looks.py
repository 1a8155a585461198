"""How a row stands out from the others of its table, as a total does."""

import re
from collections.abc import Sequence
from functools import lru_cache

from tabthink.documents.tables.cells import Kind, Row, is_value, kind_of

_TOTAL = re.compile(
    r"\b(?:(?:sub|sous|delsum|grand)?-?(?:totals?|totale|totaal|totalt|totaux|sum|summa|soma|suma)|\w*summe|\w*gesamt\w*"
    r"|overall|altogether|all|razem|celkem|összesen|yhteensä|i alt|toplam|jumlah|tổng|итого?|всего|разом|σύνολο)\b"
    r"|[合总總小共累][计計]|总额|總額|汇总|合计|합계|소계|총계|المجموع|סה.כ|कुल|รวม",
    re.IGNORECASE,
)

#: Which cells of a row are filled, and whether it has a word such as "Total".
Shape = tuple[bool, ...]


class Looks:
    """Rows are named by their places in `rows`."""

    def __init__(self, rows: list[Row]) -> None:
        self.rows = rows
        self.worded = {at for at, row in enumerate(rows) if any(map(_is_worded, row.cells[:8]))}
        known: dict[Shape, Shape] = {}
        shapes = ((at in self.worded, *map(bool, row.cells)) for at, row in enumerate(rows))
        self.shapes = [known.setdefault(shape, shape) for shape in shapes]
        #: Shapes that many rows of data have, so that they make no row stand out.
        self.ordinary: set[Shape] = set()
        #: Cells such as 7:30 that are known to be durations, and so do not date their row as a time of day would.
        self.durations: set[str] = set()

    def says_total(self, at: int) -> bool:
        return at in self.worded and self.shapes[at] not in self.ordinary

    def lacked(self, at: int, others: Sequence[int]) -> set[Kind]:
        """The kinds of the cells that all the `others` have and this row lacks. Words in a value's place lack it."""
        row, sample = self.rows[at], [self.rows[other] for other in others[-20:]]
        lacked: set[Kind] = set()
        for column in sample[0].filled if sample else []:
            cells = [other[column] for other in sample]
            if kind_of(row[column]) == "blank" and all(cells) and self.shapes[at] not in self.ordinary:
                lacked.add(kind_of(cells[0]))
            elif kind_of(row[column]) == "text" and all(map(is_value, cells)):
                lacked.add("text")
        return lacked

    def lacks_a_label(self, at: int, others: Sequence[int]) -> bool:
        """Data often lacks a number, and seldom its name or its date."""
        return bool(self.lacked(at, others) - {"number"})

    def is_one_of(self, at: int, others: Sequence[int]) -> bool:
        """Whether a row has a date, or is labelled in the same series as the `others`, as Part 3 after Part 2."""
        if any(kind_of(cell) == "date" and cell not in self.durations for cell in self.rows[at].cells):
            return True
        # Where no row has a label, a total has none either.
        series = series_of(self.rows[at])
        return bool(series) and series in (series_of(self.rows[other]) for other in others[-20:])

    def is_described(self, at: int) -> bool:
        """A row with a second text, such as a town beside a name, is more like data."""
        return sum(kind_of(cell) == "text" for cell in self.rows[at].cells) > 1


def series_of(row: Row) -> tuple[str, ...]:
    """A row's labels without what counts up in them: digits, and letters that stand alone."""
    return tuple(re.sub(r"\d+|\b[A-Za-z]\b", "#", cell) for cell in row.cells if kind_of(cell) == "text")


def _is_worded(cell: str) -> bool:
    return 1 < len(cell) < 60 and (not cell[-1].isdigit() or " " in cell) and _has_the_word(cell)


@lru_cache(maxsize=4096)
def _has_the_word(cell: str) -> bool:
    return bool(_TOTAL.search(cell))
