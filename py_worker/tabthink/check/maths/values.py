"""The values of the parts of a question: numbers, formulas and matrices, and sets of numbers, perhaps infinite."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction

import sympy as sp
from sympy import Expr

from tabthink.check.maths.compare import is_real, is_zero
from tabthink.check.verdict import Unclear

MAX_TRIED = 20_000
#: Answers a question on which people differ, such as whether "between" takes in its ends.
Convention = Callable[[str], bool]


class Misfit(Exception):
    """This reading of the words makes no sense, as the digits of a point. Another may."""


def exact(value: Expr) -> Expr:
    """`value` as a fraction if it is one in disguise, as the sum of a cubic's roots is."""
    if isinstance(value, sp.MatrixBase):
        return value.applyfunc(exact)
    if value.is_Rational or not value.is_number:
        return value
    real, imaginary = (
        sp.Rational(Fraction(str(part)).limit_denominator(10**12)) if abs(part) > 1e-40 else sp.S.Zero
        for part in value.evalf(60).as_real_imag()
    )
    return real + imaginary * sp.I if is_zero(value - real - imaginary * sp.I) else value


def whole(value: Expr) -> int:
    if not (value := exact(value)).is_Integer:
        raise Unclear("A whole number is needed where the question has something else.")
    return int(value)


def real(value: Expr) -> Expr:
    """`value` in a form that can be put in order."""
    if isinstance(value, sp.MatrixBase) or not value.is_number:
        raise Unclear("A number is needed where the question has something else.")
    if not value.is_Rational and not is_real(value):
        raise Misfit
    return value if (value := exact(value)).is_Rational else sp.re(value.evalf(60))


def distinct(values: list[Expr]) -> list[Expr]:
    kept = list(dict.fromkeys(map(exact, values)))
    loose = [it for it in kept if it.is_number and not it.is_Rational]
    doubles = {b for n, b in enumerate(loose) if any(is_zero(a - b) for a in loose[:n])}
    return [it for it in kept if it not in doubles]


@dataclass(frozen=True, slots=True)
class Numbers:
    """`items`, or else all numbers; of these, the ones from `low` to `high` that pass every test."""

    items: tuple[Expr, ...] | None = None
    whole: bool = False
    low: Expr = -sp.oo
    high: Expr = sp.oo
    tests: tuple[Callable[[Expr], bool], ...] = ()
    #: What the words leave open: whether "complex" members count, "repeated" ones, or "negative" divisors.
    open: frozenset[str] = frozenset()

    def __and__(self, other: "Numbers") -> "Numbers":
        if self.items is not None and other.items is not None:
            raise Unclear("Python cannot combine these conditions.")
        items, whole = other.items if self.items is None else self.items, self.whole or other.whole
        low, high = max(self.low, other.low), min(self.high, other.high)
        return Numbers(items, whole, low, high, self.tests + other.tests, self.open | other.open)

    def where(self, test: Callable[[Expr], bool]) -> "Numbers":
        return replace(self, tests=(*self.tests, test))

    def __contains__(self, value: Expr) -> bool:
        bounded = self.low.is_finite or self.high.is_finite
        if (self.whole and not value.is_Integer) or (bounded and not (value.is_Rational or is_real(value))):
            return False
        inside = not bounded or self.low <= real(value) <= self.high
        return inside and all(test(value) for test in self.tests)

    def members(self, convention: Convention) -> list[Expr]:
        """All of them. Raises Unclear if there are too many."""
        if self.items is None:
            if self.whole and self.high - self.low > MAX_TRIED:
                raise Unclear("There are too many numbers to try.", "too_large")
            return list(self.in_order(convention))
        found = [it for it in map(exact, self.items) if it in self]
        if "complex" in self.open and not all(map(is_real, found)) and not convention("complex"):
            found = list(filter(is_real, found))
            if not found:
                raise Misfit
        return distinct(found) if "repeated" in self.open and not convention("repeated") else found

    def in_order(self, convention: Convention, *, down: bool = False) -> Iterator[Expr]:
        """From the smallest, or from the largest."""
        if self.items is not None:
            yield from sorted(self.members(convention), key=real, reverse=down)
            return
        if not self.whole:
            raise Misfit
        start = self.high if down else self.low
        if start.is_infinite:
            raise Unclear("Python finds no end to these numbers.")
        first, step = (math.floor(start), -1) if down else (math.ceil(start), 1)
        for number in map(sp.Integer, range(first, first + step * (MAX_TRIED + 2), step)):
            if not self.low <= number <= self.high:
                return
            if all(test(number) for test in self.tests):
                yield number
        raise Unclear("There are too many numbers to try.", "too_large")
