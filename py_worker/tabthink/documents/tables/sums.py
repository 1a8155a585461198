"""Whether a row's numbers are the sums of the rows before it, and how likely that is by chance."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

#: More decimals than these are the noise of floating point.
_DECIMALS = 6


@dataclass(slots=True)
class Numbers:
    """A column's numbers."""

    values: list[float | None]
    #: The worth of their last digit.
    step: float

    @classmethod
    def of(cls, plain: Sequence[str]) -> "Numbers":
        decimals = max(len(value.partition(".")[2]) for value in {*plain[:200], *plain[-200:]})
        return cls([float(value) if value else None for value in plain], 10.0 ** -min(decimals, _DECIMALS))

    def chance(self, rows: Sequence[int], total: float, error: float) -> float:
        """Roughly how likely a value is to come within `error` of the sum of `rows` by chance."""
        values = [value for at in rows[-50:] if (value := self.values[at])]
        # Round numbers meet more easily, and a value is seldom as large as many others together.
        roundness = (
            self.step
            if error >= self.step / 2
            else self.step * math.gcd(*(round(each / self.step) for each in values))
        )
        rarity = 2 ** max(0, len(values) - 2) if min(values, default=0) * max(values, default=0) > 0 else 1
        return min(1, (roundness + 2 * error) / abs(total) / rarity) if len(values) > 1 else 1


@dataclass(slots=True)
class Match:
    #: The places of the rows that were summed, and how many data rows come before them.
    rows: Sequence[int]
    start: int
    chance: float
    #: How many of the row's numbers are sums, and how many are not.
    agreeing: int
    differing: int
    #: The rows go as 10, 20, 30 does, which needs no total to explain it.
    counts_up: bool


class RunningSums:
    """The sums of the rows that have been added, from any start."""

    def __init__(self, columns: list[Numbers]) -> None:
        self._columns = [(numbers, numbers.values, [0.0]) for numbers in columns]
        self._rows: list[int] = []

    def __len__(self) -> int:
        return len(self._rows)

    @property
    def last_rows(self) -> list[int]:
        return self._rows[-3:]

    def add(self, at: int) -> None:
        self._rows.append(at)
        for _, values, sums in self._columns:
            sums.append(sums[-1] + (values[at] or 0))

    def match(self, at: int, starts: Iterable[int], *, exactly: bool = False) -> Match | None:
        """The best of the `starts` from which some number of the row is the sum of its column."""
        best = None
        for start in starts:
            # Numbers that were rounded one by one may miss their total by a little.
            slack = 0.01 if exactly else math.sqrt(len(self._rows) - start)
            errors = [
                (numbers, value, error)
                for numbers, values, sums in self._columns
                if (value := values[at])
                and (error := abs(sums[-1] - sums[start] - value)) <= numbers.step * slack
                and error <= abs(value) / 100
            ]
            if errors and (not best or len(errors) > best.agreeing):
                best = self._match(at, start, errors)
        return best

    def _match(self, at: int, start: int, errors: list[tuple[Numbers, float, float]]) -> Match:
        rows = self._rows[start:]
        # Columns that are multiples of one another are the same evidence.
        chances = {
            round((numbers.values[rows[0]] or 0) / value, 6): numbers.chance(rows, value, error)
            for numbers, value, error in errors
        }
        filled = sum(bool(values[at]) for _, values, _ in self._columns)
        counts_up = len(rows) == 2 and chances.keys() == {round(1 / 3, 6)}
        return Match(rows, start, math.prod(chances.values()), len(errors), filled - len(errors), counts_up)


def adds_up(columns: list[Numbers], total: int, rows: Iterable[int]) -> bool:
    """Whether some number of the row `total` is the sum of `rows`."""
    sums = RunningSums(columns)
    for at in rows:
        sums.add(at)
    return sums.match(total, [0]) is not None
