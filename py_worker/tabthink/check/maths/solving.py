"""Finds all the solutions of equations, or raises Unclear if some may have been missed."""

from itertools import pairwise

import sympy as sp
from sympy import Expr

from tabthink.check.maths.compare import Guards, Point, defined, is_real, is_zero, number_at
from tabthink.check.maths.relations import Relation
from tabthink.check.verdict import Unclear

MAX_DEGREE = 12
CIRCULAR = (sp.sin, sp.cos, sp.tan, sp.cot, sp.sec, sp.csc)
_UNSOLVED = "Python could not be sure of all the solutions."


def solutions_of(
    equations: list[Expr], unknowns: list[Expr], conditions: list[Relation], guards: Guards
) -> list[Point]:
    """The points, in order, where all `equations` are zero. Complex ones too, if the equations are rational."""
    if len(unknowns) > 1:
        candidates = _system(equations, unknowns)
    elif len(equations) > 1:
        raise Unclear("The question has several equations in one unknown.")
    else:
        span = _span(equations[0], unknowns[0], conditions)
        candidates = [(root,) for root in zeros(equations[0], unknowns[0], guards, span)]
    relations = [Relation(it, "=", sp.S.Zero) for it in equations] + conditions
    solutions: list[Point] = []
    for candidate in candidates:
        point = dict(zip(unknowns, candidate, strict=True))
        valid = defined(guards, point) and all(it.true_at(point) for it in relations)
        if valid and not any(all(is_zero(point[name] - it[name]) for name in point) for it in solutions):
            solutions.append(point)
    return sorted(solutions, key=lambda point: [value.evalf().as_real_imag() for value in point.values()])


def zeros(expression: Expr, unknown: Expr, guards: Guards, span: sp.Set = sp.S.Reals) -> list[Expr]:
    """Every zero, and perhaps extraneous ones: complex ones too for a rational function, else real ones."""
    if any(relation == "odd root" for _, relation in guards):
        raise Unclear(_UNSOLVED)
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


def _span(equation: Expr, unknown: Expr, conditions: list[Relation]) -> sp.Set:
    """Where to look. A periodic equation needs an interval whose unit of angle is plain."""
    if not equation.has(*CIRCULAR):
        return sp.S.Reals
    ends = [side for it in conditions if unknown in it.sides for side in it.sides if side != unknown]
    if len(ends) != 2 or not all(end.is_number for end in ends) or not any(end.has(sp.pi) for end in ends):
        raise Unclear("Python checks a trigonometric equation only on an interval in π or in degrees.")
    middle = {unknown: sum(ends) / 2}
    if not 0 < abs(ends[0] - ends[1]) < 30 or not all(it.true_at(middle) for it in conditions):
        raise Unclear("Python could not search that interval.")
    return sp.Interval(min(ends), max(ends))


def _system(differences: list[Expr], unknowns: list[Expr]) -> list[tuple[Expr, ...]]:
    if not all(it.is_rational_function() for it in differences):
        raise Unclear("Python checks only systems of polynomial and rational equations.")
    tops = [sp.fraction(sp.together(it))[0] for it in differences]
    if sp.prod(sp.total_degree(top) for top in tops) > MAX_DEGREE:
        raise Unclear("The system is too large to check.", "too_large")
    basis = sp.groebner(tops, *unknowns)
    if basis.exprs == [1]:
        return []
    if not basis.is_zero_dimensional:
        raise Unclear("The system has infinitely many solutions, which Python does not check.")
    return list(sp.solve_poly_system(basis.exprs, *unknowns, strict=True) or [])
