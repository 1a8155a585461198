"""The greatest value of a function of one real letter, under the inequalities that are given."""

from itertools import pairwise

import sympy as sp
from sympy import Expr

from tabthink.check.maths.compare import defined, number_at
from tabthink.check.maths.givens import Givens
from tabthink.check.maths.solving import CIRCULAR, zeros
from tabthink.check.maths.values import distinct, exact, real
from tabthink.check.verdict import Unclear

_UNSURE = "Python could not be sure of the extreme value."


def maximum(function: Expr, givens: Givens) -> Expr:
    """Between the places where it turns, breaks or ends, a function only rises or only falls."""
    letters = function.free_symbols | set(givens.unknowns)
    if len(letters) != 1 or function.has(sp.Abs, sp.floor, sp.ceiling, sp.factorial, sp.I, *CIRCULAR):
        raise Unclear(_UNSURE)
    [letter] = letters
    guards = [it for it in givens.calculator.guards if it[0].free_symbols == letters]
    places = givens.edges(letter, [it for it, _ in guards] + [it.difference for it in givens.relations])
    if (slope := sp.diff(function, letter)).free_symbols:
        places += [it for it in zeros(slope, letter, guards) if exact(it).is_real]
    if domain := givens.domains.get(letter):
        places += [end for end in (domain.low, domain.high) if end.is_finite]
    places = sorted(distinct(places), key=real)

    def allowed(place: Expr) -> bool:
        point = {letter: place}
        return givens.meets(point) and defined(guards, point) and number_at(function, point) is not None

    heights = [exact(function.subs(letter, place)) for place in filter(allowed, places)]
    if not heights:
        raise Unclear(_UNSURE)
    best = max(heights, key=real)
    for low, high in pairwise([-sp.oo, *places, sp.oo]):
        if allowed(high - 1 if low.is_infinite else low + 1 if high.is_infinite else (low + high) / 2):
            for end, side in ((low, "+"), (high, "-")):
                if end.is_infinite or not allowed(end):
                    limit = sp.limit(function, letter, end, side)
                    if limit != -sp.oo and (limit == sp.oo or real(limit) > real(best)):
                        raise Unclear("The function comes near its bound, and never reaches it.")
    return best
