"""Sorts the rows that are no sums, and may be no data either: a tax, an average, a balance, an outdated total."""

import math
import re
import statistics
from bisect import bisect_left
from dataclasses import dataclass, field

from tabthink.documents.tables.cells import kind_of
from tabthink.documents.tables.looks import Looks
from tabthink.documents.tables.sums import Numbers, adds_up

_STATISTIC = re.compile(
    r"\b(?:average|avg|mean|median|min|minimum|max|maximum|count|durchschnitt|mittelwert|moyenne|promedio|m[eé]dia)\b|平均",
    re.IGNORECASE,
)
#: Rows that say "Total" and are no sum. A table with more has a shop or a product of that name.
_EXAMINED = 50


@dataclass(slots=True)
class Found:
    """Rows, by their places in the table."""

    totals: set[int]
    #: Other rows that are no data.
    derived: set[int] = field(default_factory=set)
    #: Rows that subtract others, as a profit does. A sum of the data then means nothing.
    differences: set[int] = field(default_factory=set)
    #: Rows that look somewhat like totals, and count as data.
    kept: set[int] = field(default_factory=set)
    #: Rows that may be totals or data.
    unsure: set[int] = field(default_factory=set)
    #: Why there can be no figures.
    doubt: str = ""


class Leftovers:
    def __init__(self, looks: Looks, numbers: list[Numbers], found: Found) -> None:
        self._looks, self._rows, self._numbers, self._found = looks, looks.rows, numbers, found

    def sort(self) -> None:
        self._statistics()
        self._after_totals()
        self._worded_without_sums()
        self._balances()
        aside = self._found.totals | self._found.derived
        self._found.unsure -= aside
        self._found.kept -= aside

    def _statistics(self) -> None:
        found = self._found
        data = [at for at in range(len(self._rows)) if at not in found.totals]
        while len(data) > 2 and self._is_statistic(data[-1], data[:-1]):
            found.derived.add(data.pop())
        # The last rows may be several statistics, each of which is of the rows before them all.
        named = [at for at in data[-6:] if _STATISTIC.search(self._rows[at].label)]
        found.derived |= {
            at for at in named if self._is_statistic(at, [each for each in data if each < named[0]])
        }

    def _after_totals(self) -> None:
        """Sorts the rows that follow a total, and have no subtotal of their own."""
        found, places = self._found, range(len(self._rows))
        totals = sorted(found.totals)
        if not totals or totals[0] == 0:
            return
        before = range(totals[0])
        for total, following in zip(totals, [*totals[1:], len(places)], strict=True):
            rest = [at for at in range(total + 1, following) if at not in found.derived]
            closed = following < len(places)
            if not rest or len(rest) > 6 or (closed and adds_up(self._numbers, following, rest)):
                continue
            for at in rest:
                row = self._rows[at]
                if self._is_difference(at, totals):
                    found.differences.add(at)
                if (
                    self._looks.lacked(at, before)
                    or at in found.differences
                    or row.label.endswith((":", "："))
                ):
                    found.derived.add(at)
                elif (
                    not closed
                    and not self._looks.is_one_of(at, before)
                    and (len(totals) == 1 or len(row.filled) < 3)
                ):
                    found.unsure.add(at)

    def _is_statistic(self, at: int, data: list[int]) -> bool:
        """Whether a row is the mean of `data`, or is named as another statistic of it."""
        named = bool(_STATISTIC.search(self._rows[at].label))
        for numbers in self._numbers:
            value, values = numbers.values[at], [numbers.values[each] for each in data]
            known = [each for each in values if each is not None]
            if value is None or len(known) < 2:
                continue
            mean = statistics.fmean(known)
            if named:
                figures = (mean, statistics.median(known), min(known), max(known), len(known))
                if any(abs(value - figure) <= 0.5 for figure in figures):
                    return True
            elif (
                abs(value - mean) <= numbers.step / 2
                and len(set(known)) > 1
                and not self._looks.is_one_of(at, data)
            ):
                finer = value != round(value) and all(each == round(each) for each in known)
                if finer or (self._looks.lacked(at, data) and not self._rows[at].label):
                    return True
        return False

    def _is_difference(self, at: int, totals: list[int]) -> bool:
        """Such as a profit, under the totals of income and of costs."""
        earlier = [total for total in totals if total < at][-2:]
        return len(earlier) == 2 and any(
            value
            and math.isclose(
                abs(value), abs((numbers.values[earlier[0]] or 0) - (numbers.values[earlier[1]] or 0))
            )
            for numbers in self._numbers
            for value in [numbers.values[at]]
        )

    def _worded_without_sums(self) -> None:
        """A row called Total that is no sum may be a company of that name, or a total that is out of date."""
        found = self._found
        worded = self._looks.worded - found.totals - found.derived
        data = [at for at in range(len(self._rows)) if at not in worded and at not in found.totals]
        edges = sorted({-1, *worded, *found.totals})
        examined, unsure = sorted(worded)[-_EXAMINED:] if data else [], set()
        for at in examined:
            row, start = self._rows[at], edges[bisect_left(edges, at) - 1] + 1
            # It would be the total of the rows since the one before, or on top or at the end, of all rows.
            spans = [range(start, at), *[data] * (at > data[-1] or at < data[0])]
            shares = [
                value / total
                for numbers in self._numbers
                for span in spans
                if len(span) > 1 and (value := numbers.values[at]) is not None
                if (total := sum(numbers.values[each] or 0 for each in span))
            ]
            lacked = self._looks.lacks_a_label(at, data)
            if not shares or (not lacked and self._looks.is_one_of(at, data)):
                continue
            near = any((1 if at < data[0] else 0.7) < share < 1.5 for share in shares)
            # A program that does not calculate saves a total as 0.
            last = at > data[-1] and self._looks.says_total(at)
            if (lacked and near) or (last and (lacked or not any(shares))):
                found.totals.add(at)
            elif not self._looks.is_described(at) and (
                (near and len(worded) > 1) or ((near or max(shares) > 1) and not data[0] < at < data[-1])
            ):
                unsure.add(at)
            elif len(row.label.split()) < 3 and self._looks.says_total(at):
                found.kept.add(at)
        # Among many rows of that name, a few come near a sum by chance.
        if 2 * len(unsure) >= len(examined):
            found.unsure |= unsure

    def _balances(self) -> None:
        """A first or last row with words in place of its date, and no description, is a balance or the like."""
        last = len(self._rows) - 1
        for at in {0, last} - self._found.totals if last > 1 else []:
            row, inner = self._rows[at], self._rows[1:last][:20]
            undated = any(
                kind_of(row[each]) == "text" and all(kind_of(other[each]) == "date" for other in inner)
                for each in row.filled
            )
            if undated and all(len(other.filled) > len(row.filled) for other in inner):
                self._found.derived.add(at)
