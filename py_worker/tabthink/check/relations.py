"""Equations and inequalities as differences from zero, and the places where an expression is zero."""

import re
from dataclasses import dataclass
from itertools import pairwise

import sympy as sp
from sympy import Expr

from tabthink.check.compare import Guards, Point, defined, holds, is_real, number_at
from tabthink.check.formula import Reader, symbol
from tabthink.check.notation import RELATION, split_outside
from tabthink.check.task import Task
from tabthink.check.verdict import Unclear

MAX_DEGREE = 12
CIRCULAR = (sp.sin, sp.cos, sp.tan, sp.cot, sp.sec, sp.csc)
_UNSOLVED = "Python could not be sure of all the solutions."
_SIGNS = {"positive": ">", "negative": "<", "nonnegative": "≥"}


@dataclass(frozen=True, slots=True)
class Relation:
    """`left sign right`, where the sign is one of = < > ≤ ≥ ≠."""

    left: Expr
    sign: str
    right: Expr

    @property
    def difference(self) -> Expr:
        return self.left - self.right

    def true_at(self, point: Point) -> bool:
        return holds(self.difference, self.sign, point)


@dataclass(frozen=True, slots=True)
class Problem:
    """Relations that must all hold where `guards` do."""

    equations: list[Relation]
    conditions: list[Relation]
    unknowns: list[Expr]
    guards: list[tuple[Expr, str]]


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


def read_problem(task: Task, reader: Reader) -> Problem:
    """The relations of a task of kind solve, with its words on sign as further conditions."""
    relations: list[Relation] = []
    unknowns: list[Expr] = []
    for text in split_outside(task.body, "[,;]"):
        relations += read_relations(text, reader, unknowns[0] if len(unknowns) == 1 else None)
        unknowns = sorted(
            {name for it in relations for name in it.left.free_symbols | it.right.free_symbols}, key=str
        )
    if not unknowns or len(unknowns) > 5 or not set(map(symbol, task.variables)) <= set(unknowns):
        raise Unclear("It is not clear what to solve for.", "ambiguous")
    if (
        all(it.sign == "=" and it.left.is_Symbol and it.right.is_number for it in relations)
        and re.fullmatch(r"[-\w=.,; ]+", task.body)
        and not re.search(r"[0-9] ?[-a-z]", task.body)
    ):
        raise Unclear("The question gives values, and asks for nothing.")
    if re.search(r"arc|(?:sin|cos|tan) ?\^ ?[{(]?-1", task.body) and re.search(
        r"= ?-?[0-9]{2,3}(?![0-9°])", task.body
    ):
        raise Unclear("It is not clear whether the angle is in degrees.", "ambiguous")
    guards = [guard for guard in dict.fromkeys(reader.guards) if not guard[0].is_number]
    if any(relation == "odd root" for _, relation in guards):
        raise Unclear("Python does not solve for odd roots of the unknown.")
    signs = [_SIGNS[word] for word in sorted(task.domain) if word in _SIGNS]
    if task.domain - {"real", "complex"} and len(unknowns) > 1:
        raise Unclear("It is not clear which unknowns the condition is about.", "ambiguous")
    relations += [Relation(unknowns[0], sign, sp.S.Zero) for sign in signs]
    equations = [it for it in relations if it.sign == "="]
    return Problem(equations, [it for it in relations if it.sign != "="], unknowns, guards)


def zeros(expression: Expr, unknown: Expr, guards: Guards, span: sp.Set = sp.S.Reals) -> list[Expr]:
    """Every zero, and perhaps extraneous ones: complex ones too for a rational function, else real ones."""
    if expression.is_rational_function(unknown):
        return _polynomial_zeros(sp.fraction(sp.together(expression))[0], unknown)
    if any(not it.base.is_number and not it.exp.is_number for it in expression.atoms(sp.Pow)):
        raise Unclear(_UNSOLVED)
    found = sp.solveset(expression, unknown, span)
    if found is not sp.S.EmptySet and not isinstance(found, sp.FiniteSet):
        found = _by_substitution(expression, unknown)
    roots = [root for root in found if number_at(root, {}) is not None and is_real(root)]
    _scan(expression, unknown, guards, span, roots)
    return roots


def _by_substitution(expression: Expr, unknown: Expr) -> list[Expr]:
    """For logarithms and exponentials, which `solve` turns into polynomials where `solveset` gives up."""
    if expression.has(sp.Abs, *CIRCULAR):
        raise Unclear(_UNSOLVED)
    roots: list[Expr] = sp.solve(expression, unknown, check=False)
    if not roots or any(root.has(sp.LambertW) for root in roots):
        raise Unclear(_UNSOLVED)
    return roots


def _polynomial_zeros(expression: Expr, unknown: Expr) -> list[Expr]:
    polynomial = sp.Poly(expression, unknown)
    if polynomial.is_zero or polynomial.degree() > MAX_DEGREE:
        raise Unclear(_UNSOLVED)
    roots = []
    for factor, _ in polynomial.factor_list()[1]:
        if factor.degree() <= 2 or factor.length() == 2:
            exact = sp.roots(factor)
            if sum(exact.values()) != factor.degree():
                raise Unclear(_UNSOLVED)
            roots += list(exact)
        else:
            # Radicals for these are unwieldy or do not exist, and CRootOf is slow to evaluate.
            roots += factor.nroots(n=150, maxsteps=300)
    return roots


def _scan(expression: Expr, unknown: Expr, guards: Guards, span: sp.Set, roots: list[Expr]) -> None:
    """Raises Unclear if the sign changes where no root is known: SymPy can miss some."""
    if span.measure.is_finite:
        grid = [span.inf + span.measure * sp.Rational(7 * n + 1, 422) for n in range(61)]
    else:
        sizes = [sp.Rational(9, 7) ** n for n in range(-12, 24)]
        grid = [-size for size in reversed(sizes)] + sizes
    known = [sp.re(root.evalf()) for root in roots]
    values = [(at.evalf(), number_at(expression, {unknown: at}, 30)) for at in grid]
    for (a, here), (b, there) in pairwise(values):
        if here is None or there is None or not (here.is_real and there.is_real) or here * there >= 0:
            continue
        if any(a <= root <= b for root in known) or not defined(guards, {unknown: sp.Rational(a)}):
            continue
        for _ in range(30):  # bisection tells a root, where the value vanishes, from a pole
            middle = (a + b) / 2
            value = number_at(expression, {unknown: middle}, 30)
            if value is None or not value.is_real:
                break
            a, b = (middle, b) if value * here > 0 else (a, middle)
        else:
            if value is not None and abs(value) < abs(here) + abs(there):
                raise Unclear(_UNSOLVED)
