"""Grammars for JSON numbers between bounds."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

from tabthink.grammar.text import either, repeated

#: A float holds so many digits exactly. A side with no bound reaches that far.
_DIGITS = 15


@dataclass(slots=True, frozen=True, order=True)
class Bound:
    value: Fraction
    exclusive: bool = False

    def __neg__(self) -> "Bound":
        return Bound(-self.value, self.exclusive)

    def first(self, decimals: int) -> int:
        """As a lower bound: the least number within it, in units of the last of so many decimals."""
        scaled = self.value * Fraction(10) ** decimals
        return math.floor(scaled) + 1 if self.exclusive else math.ceil(scaled)

    def last(self, decimals: int) -> int:
        return -(-self).first(decimals)


def numbers(low: Bound | None, high: Bound | None, *, whole: bool) -> list[str]:
    """The alternatives, of which there are none if no number is within the bounds."""
    far = Bound(10**_DIGITS + sum((abs(bound.value) for bound in (low, high) if bound), Fraction()), True)
    low, high, zero = low or -far, high or far, Fraction()
    positive = _magnitudes(max(low, Bound(zero)), high, whole)
    negative = _magnitudes(max(-high, Bound(zero, True)), -low, whole)
    return [*positive, *(f'"-" {option}' for option in negative)]


def _magnitudes(low: Bound, high: Bound, whole: bool) -> Iterator[str]:
    # Whole parts from `first` to `last` take any decimals.
    first, last = low.first(0), high.last(0) if whole else math.floor(high.value) - 1
    free: list[int] = []
    for length in range(len(str(first)), len(str(last)) + 1) if first <= last else ():
        start, end = max(first, 10 ** (length - 1) if length > 1 else 0), min(last, 10**length - 1)
        if whole and (start, end) == (10 ** (length - 1), 10**length - 1):
            free.append(length - 1)
        else:
            fraction = "" if whole or length >= _DIGITS else f' ("." [0-9]{{1,{_DIGITS - length}}})?'
            yield either(_digits(str(start), str(end))) + fraction
    if free:
        yield f"[1-9] {repeated('[0-9]', free[0], free[-1])}"
    for edge in () if whole else sorted({math.floor(low.value), math.floor(high.value)}):
        if edge >= 0 and not first <= edge <= last:
            yield from _at_edge(edge, low, high)


def _at_edge(whole: int, low: Bound, high: Bound) -> Iterator[str]:
    """The numbers within the bounds that have this whole part."""
    for decimals in range(max(1, _DIGITS - len(str(whole)))):
        unit = 10**decimals
        start, end = (
            max(low.first(decimals) - whole * unit, 0),
            min(high.last(decimals) - whole * unit, unit - 1),
        )
        if start <= end:
            tails = either(_digits(f"{start:0{decimals}}", f"{end:0{decimals}}"))
            yield f'"{whole}." {tails}' if decimals else f'"{whole}"'


def _digits(low: str, high: str) -> Iterator[str]:
    """The strings of digits from `low` to `high`, which are of one length."""
    rest = len(low) - 1
    first, last = int(low[0]), int(high[0])
    if first == last and rest:
        yield from (f'"{first}" {tail}' for tail in _digits(low[1:], high[1:]))
        return
    if low[1:] != "0" * rest:
        yield from _digits(low, low[0] + "9" * rest)
        first += 1
    if high[1:] != "9" * rest:
        yield from _digits(high[0] + "0" * rest, high)
        last -= 1
    if first <= last:
        yield f"[{first}-{last}]" + " [0-9]" * rest
