"""Finds the rows of a table that are totals of its other rows.

A total is known by its formula or by its arithmetic. Arithmetic alone can be chance, as in 10, 20, 30. So it counts
when the row also stands out from the others, or when chance is unlikely. In between, the table gets a doubt. A word
such as "Total" makes a row stand out, but never makes it a total by itself.
"""

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from tabthink.documents.tables.cells import Row
from tabthink.documents.tables.columns import Values
from tabthink.documents.tables.durations import summed_durations
from tabthink.documents.tables.formulas import subtracts, summarises
from tabthink.documents.tables.leftovers import Found, Leftovers
from tabthink.documents.tables.looks import Looks, Shape
from tabthink.documents.tables.sums import Match, Numbers, RunningSums, adds_up

#: How likely a match may be by chance, for a row that does not stand out.
_SURE, _LIKELY = 0.002, 0.02
#: How many rows back the sum of a row that stands out may start.
_REACH = 200
#: After so many more misses than matches, rows of a shape are no longer compared, which keeps a long table fast.
_PATIENCE = 500

_Verdict = Literal["total", "unsure", "data"]


@dataclass(slots=True)
class _Scan:
    totals: dict[int, Match] = field(default_factory=dict)
    #: The rows whose arithmetic alone is too weak.
    doubtful: dict[int, _Verdict] = field(default_factory=dict)
    #: For each shape, how many more of its rows are no sum than are one.
    misses: Counter[Shape] = field(default_factory=Counter)

    @property
    def summed(self) -> set[int]:
        """The rows that some total needs as data."""
        return {at for match in self.totals.values() for at in match.rows}


def totals_of(rows: list[Row], columns: Sequence[Values], openings: set[int]) -> Found:
    """`openings` are the places of the rows that follow a heading or an empty row."""
    numbers = [Numbers.of(each.plain) for each in columns if each.kind == "number"]
    looks = Looks(rows)
    for column in columns:
        if not any(column.plain) and (durations := summed_durations(column.cells, looks.worded)):
            numbers.append(durations)
            looks.durations.update(column.cells)
    found = Found({at for at in range(len(rows)) if summarises(rows, at)})
    if len(rows) > 1 and (numbers or found.totals):
        _Search(looks, numbers, openings, found).run()
    return found


class _Search:
    def __init__(self, looks: Looks, numbers: list[Numbers], openings: set[int], found: Found) -> None:
        self._looks, self._numbers, self._openings, self._found = looks, numbers, openings, found
        self._last = len(looks.rows) - 1
        self._doubled = self._last_is_half()

    def run(self) -> None:
        found, rows, places = self._found, self._looks.rows, range(self._last + 1)
        if self._doubled:
            found.totals.add(self._last)
        forwards = self._scan(places)
        # Totals may also stand above their rows, as in a pivot table.
        backwards = self._scan(places[::-1])
        self._looks.ordinary = {
            shape for shape, misses in forwards.misses.items() if min(misses, backwards.misses[shape]) > 2
        }
        self._follow(places, self._scan(places) if forwards.totals else forwards)
        self._follow(
            places[::-1], self._scan(places[::-1]) if found.totals or backwards.totals else backwards
        )
        Leftovers(self._looks, self._numbers, found).sort()
        found.differences |= {at for at in found.totals if subtracts(rows[at])}
        if found.differences:
            found.doubt = f"{rows[min(found.differences)].name} subtracts some rows from others"
        elif found.unsure:
            found.doubt = f"{rows[min(found.unsure)].name} may be a total or data"
        elif self._doubled and not adds_up(
            self._numbers, self._last, [at for at in places if at not in found.totals]
        ):
            found.doubt = f"{rows[-1].name} is half the sum of the others, so some of them may be totals"

    def _last_is_half(self) -> bool:
        """A grand total is half the sum of the rows above it, if their subtotals are among them."""
        for numbers in self._numbers if self._last > 4 else []:
            value = numbers.values[-1]
            if value and math.isclose(2 * value, sum(filter(None, numbers.values[:-1]))):
                return self._last in self._looks.worded or numbers.chance(range(self._last), value, 0) < _SURE
        return False

    def _follow(self, order: range, scan: _Scan) -> None:
        found = self._found
        if self._doubled:
            scan.totals.pop(self._last, None)
        # A sum that a later total starts from may have been brought forward, so that total does not make it data.
        firsts = {match.rows[0] for match in scan.totals.values()}
        carried = {at for at in firsts if scan.doubtful.get(at) == "unsure"}
        summed = scan.summed - carried if scan.doubtful else set()
        if doubtful := {at: verdict for at, verdict in scan.doubtful.items() if at not in summed}:
            # Subtotals that are each doubtful bear one another out, if together they account for every row.
            hoped = self._scan(order, certain=summed)
            several, left_over = (
                len(hoped.totals) > 1,
                set(order) - hoped.summed - {*hoped.totals, *found.totals},
            )
            if (
                several
                and not left_over
                and math.prod(match.chance for match in hoped.totals.values()) < _SURE
            ):
                scan = hoped
            else:
                closed = several and self._last in hoped.totals
                found.unsure |= {at for at, verdict in doubtful.items() if verdict == "unsure" or closed}
                found.kept |= doubtful.keys() & {self._last}
        found.totals |= scan.totals.keys()

    def _scan(self, order: range, certain: set[int] | None = None) -> _Scan:
        """Compares each row with the sums of those before it.

        Given the rows that are `certain` to be data, it takes any other doubtful row for a total.
        """
        sums, starts, scan = RunningSums(self._numbers), [0], _Scan()
        after_total, previous = False, None
        for at in order:
            if at + (order.step < 0) in self._openings and starts[-1] != len(sums):
                starts.append(len(sums))
            known, shape, match = at in self._found.totals, self._looks.shapes[at], None
            if known or after_total or at == order[-1] or scan.misses[shape] < _PATIENCE:
                match = self._match(at, sums, starts, after_total=after_total, backwards=order.step < 0)
                scan.misses[shape] += -1 if match or known else 1
            # The first row after a subtotal may happen to equal it.
            repeats = match and previous and previous.rows == match.rows and at != order[-1]
            if match and not known and (not repeats or self._looks.says_total(at)):
                verdict = self._judge(at, match)
                possible = (
                    len(match.rows) > 1 and not match.differing and not self._looks.is_one_of(at, match.rows)
                )
                if verdict == "unsure" or (verdict == "data" and possible):
                    scan.doubtful[at] = verdict
                known = verdict == "total" or (
                    certain is not None and at in scan.doubtful and at not in certain
                )
            after_total, previous = known, match if known else None
            if not known:
                sums.add(at)
                continue
            if match:
                scan.totals[at] = match
                del starts[bisect_right(starts, match.start) :]
            starts += [len(sums)] * (starts[-1] != len(sums))
        return scan

    def _match(
        self, at: int, sums: RunningSums, starts: list[int], *, after_total: bool, backwards: bool
    ) -> Match | None:
        worded = self._looks.says_total(at)
        # A total of subtotals may start wherever one of them does.
        tried = starts[-_REACH:] if after_total or worded else starts[-2:]
        match = sums.match(at, [*reversed(tried), 0] if tried[0] else tried[::-1])
        if worded and not match and (at == self._last or self._looks.lacks_a_label(at, sums.last_rows)):
            match = sums.match(at, range(len(sums) - 2, max(0, len(sums) - _REACH), -1), exactly=True)
        return None if backwards and match and len(match.rows) == 1 else match

    def _judge(self, at: int, match: Match) -> _Verdict:
        looks, row, last = self._looks, self._looks.rows[at], at == self._last
        lacked, alike = looks.lacked(at, match.rows), looks.is_one_of(at, match.rows)
        bold = row.bold and not looks.rows[match.rows[-1]].bold
        if (looks.says_total(at) and (lacked or not alike)) or (bold and match.agreeing >= match.differing):
            return "total"
        unlabelled = lacked - {"number"}
        if len(match.rows) == 1:
            named = looks.rows[match.rows[0]].label
            extends = not row.label or (bool(named) and row.label != named and named in row.label)
            return "total" if extends and unlabelled and not match.differing else "data"
        if unlabelled and (match.chance < 0.1 or not match.differing):
            return "total"
        if alike:
            # A closing row may have the statement's date, or the next number of a series.
            closes = last and len(match.rows) > 2 and not match.differing and match.chance <= _LIKELY
            return "unsure" if closes else "data"
        if match.counts_up and not match.differing:
            return "data"
        if match.differing:
            return "unsure" if match.chance < _SURE else "data"
        if (last and row.gap) or (lacked and match.chance <= _LIKELY):
            return "total"
        # A bare list of three numbers is far more often data than two values and their total.
        if len(match.rows) == 2 and len(row.filled) == 1:
            return "data"
        # A total that has no subtotals stands in the last row, or seldom in the first.
        bare = last and not looks.is_described(at)
        if (match.chance < _SURE and at in (0, self._last)) or (
            bare and len(match.rows) > 2 and match.chance <= _LIKELY
        ):
            return "total"
        return "unsure" if match.chance <= _LIKELY or bare else "data"
