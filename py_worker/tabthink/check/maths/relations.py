"""Reads equations and inequalities, and tests them at a point."""

import re
from dataclasses import dataclass
from itertools import pairwise

import sympy as sp
from sympy import Expr

from tabthink.check.maths.compare import Point, holds
from tabthink.check.maths.formula import Reader, symbol
from tabthink.check.notation.spelling import RELATION, split_outside
from tabthink.check.verdict import Unclear


@dataclass(frozen=True, slots=True)
class Relation:
    """`left sign right`, where the sign is one of = < > ≤ ≥ ≠."""

    left: Expr
    sign: str
    right: Expr

    @property
    def sides(self) -> tuple[Expr, Expr]:
        return self.left, self.right

    @property
    def difference(self) -> Expr:
        return self.left - self.right

    def true_at(self, point: Point) -> bool:
        return holds(self.difference, self.sign, point)


def read_relations(text: str, reader: Reader, unknown: Expr | None) -> list[Relation]:
    """The relations of a chain such as 1 < x ≤ 3, or of an interval, which is about `unknown`."""
    if interval := re.fullmatch(r"(?:([a-zθ])? ?∈)? ?([(\[])(.+)([)\]])", text):
        ends = split_outside(interval[3], ",")
        if len(ends) == 2 and not re.search(RELATION, text):
            unknown = symbol(interval[1]) if interval[1] else unknown
            low, high = map(reader.bound, ends)
            if unknown is None or not all(it.is_number and it.is_extended_real for it in (low, high)):
                raise Unclear("Python could not read the interval.")
            above = Relation(unknown, ">" if interval[2] == "(" else "≥", low)
            below = Relation(unknown, "<" if interval[4] == ")" else "≤", high)
            return [above] * (low != -sp.oo) + [below] * (high != sp.oo)
    parts = re.split(f"({RELATION})", text)
    signs = parts[1::2]
    if not signs or "≈" in signs or ("=" in signs and len(signs) > 1):
        raise Unclear(f"Python could not read “{text[:80]}” as an equation or inequality.")
    sides = [reader.read(part.strip()) for part in parts[::2]]
    return [Relation(a, sign, b) for (a, b), sign in zip(pairwise(sides), signs, strict=True)]
