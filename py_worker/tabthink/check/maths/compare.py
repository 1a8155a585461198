"""Whether two numbers, or two expressions, are the same; and how to show them."""

import re
from collections.abc import Iterable, Iterator
from fractions import Fraction

import sympy as sp
from sympy import Expr

from tabthink.check.verdict import Unclear

Point = dict[Expr, Expr]
Guards = Iterable[tuple[Expr, str]]

_DIGITS = 60
_TINY = sp.Rational(1, 10**40)
# Unremarkable numbers of both signs and several sizes, so that sqrt(x^2) and x come apart.
_SAMPLES = [
    sp.Rational(n, 1009)
    for n in (1319, 2741, 431, 797, 4127, 137, 7451, 13171, 37313, -571, -1747, -3389, -9133, -41231)
]
_FAR = sp.Rational(10**9, 1009)


def show(value: Expr, *, precise: bool = False) -> str:
    """`value` as people type it."""
    text = sp.sstr(value.evalf(8) if value.has(sp.Float) and not precise else value).replace("**", "^")
    names = {"log": "ln", "I": "i", "E": "e", "oo": "∞", "pi": "π", "Abs": "abs"}
    names |= {"asin": "arcsin", "acos": "arccos", "atan": "arctan"}
    text = re.sub(r"[A-Za-z]+", lambda word: names.get(word[0], word[0]), text)
    return text if len(text) <= 300 else f"{text[:140]}…{text[-140:]}"


def _decimal(value: Expr) -> str:
    text = show(value.evalf(10), precise=True)
    return re.sub(r"\.([0-9]*?)0*(?![0-9])", lambda m: f".{m[1]}" if m[1] else "", text)


def show_number(value: Expr) -> str:
    """`value` exactly, and as a decimal where that says more."""
    if value.is_Integer or not value.is_number or value.is_infinite:
        return show(value)
    decimal = _decimal(value)
    if decimal == show(value):
        return decimal
    if not value.is_Rational and len(show(value)) > 50:
        return f"about {decimal}"
    exact = value.is_Rational and Fraction(decimal) == Fraction(value.p, value.q)
    return decimal if exact and value.q > 20 else f"{show(value)} {'=' if exact else '≈'} {decimal}"


def number_at(expression: Expr, point: Point, digits: int = _DIGITS) -> Expr | None:
    """The finite value at `point` in floating point; None if there is none."""
    floats = {name: value.evalf(digits) for name, value in point.items()}
    value = expression.xreplace(floats).evalf(digits)
    parts = value.as_real_imag() if value.is_number else ()
    return value if parts and all(part.is_Number and part.is_finite for part in parts) else None


def is_zero(expression: Expr, point: Point | None = None) -> bool:
    """Tells a true zero from a small number: rounding noise shrinks when the precision is doubled."""
    if expression.is_Rational:
        return bool(expression == 0)
    # Long numbers can hide a difference far below their last digit, as in sqrt(10^200 + 1) - 10^100.
    extra = max((max(abs(n.p), n.q).bit_length() // 3 for n in expression.atoms(sp.Rational)), default=0)
    coarse, fine = (number_at(expression, point or {}, n * (_DIGITS + extra)) for n in (1, 2))
    if coarse is None or fine is None:
        raise Unclear("The expression has no finite value to compare.")
    inexact = expression.has(sp.Float)  # a root found numerically carries noise that does not shrink
    if fine != 0 and abs(coarse - fine) < abs(fine) / 10**10 and not (inexact and abs(fine) < _TINY):
        return False
    if abs(fine) < _TINY:
        return True
    raise Unclear("The comparison is numerically unstable.")


def is_real(value: Expr) -> bool:
    """Whether the number `value` is real, however it is written."""
    number = value.evalf(_DIGITS)
    return bool(abs(sp.im(number)) <= abs(number) / 10**40)


def holds(difference: Expr, relation: str, point: Point) -> bool:
    """Whether `difference` stands in `relation` to 0 at `point`. False where it has no value."""
    value = number_at(difference, point)
    if value is None:
        return False
    if is_zero(difference, point):
        return relation in "=≤≥"
    if relation in "=≠":
        return relation == "≠"
    return is_real(value) and bool(sp.re(value) > 0) == (relation in ">≥")


def defined(guards: Guards, point: Point) -> bool:
    """Whether formulas with these guards are real-valued at `point`, by their principal roots."""
    return all(
        holds(guard, "≥" if relation == "odd root" else relation, point)
        for guard, relation in guards
        if not guard.is_number
    )


def _points(names: list[Expr], *, far: bool) -> Iterator[Point]:
    if far:
        yield from ({name: sign * _FAR * (n + 1) for n, name in enumerate(names)} for sign in (1, -1))
    for index in range(len(_SAMPLES)):
        for stride in (1, 5)[: len(names)]:
            yield {
                name: _SAMPLES[(index + n * stride) % len(_SAMPLES)] + sp.Rational(n, 97)
                for n, name in enumerate(names)
            }


def counterexample(expected: Expr, claimed: Expr, guards: Guards) -> str | None:
    """None if the two agree wherever both are defined, or else a sentence on a point where they differ.

    Raises Unclear if they agree only in part, since the question may take x > 0 for granted.
    """
    names = sorted((expected - claimed).free_symbols | expected.free_symbols, key=str)
    guards = [guard for guard in dict.fromkeys(guards) if guard[0].free_symbols <= set(names)]
    if expected == claimed:
        return None
    # |x + 50| turns beyond the usual samples, but an exponential cannot be evaluated far out.
    whole = expected - claimed
    powers = whole.atoms(sp.Pow, sp.exp, sp.sinh, sp.cosh)
    far = whole.has(sp.Abs) and all(it.is_Pow and it.exp.is_number for it in powers)
    points = [point for point in _points(names, far=far) if defined(guards, point)] if names else [{}] * 3
    differing = [point for point in points if not is_zero(expected - claimed, point)]
    if len(points) < 3 or 0 < len(differing) < len(points):
        raise Unclear("The two expressions agree for some values only, so it depends on what is assumed.")
    if not differing:
        return None
    if not names:
        return "They differ."
    wholes = ({name: sp.Integer(start + 2 * n) for n, name in enumerate(names)} for start in (2, 3, 4, 7))
    if not whole.is_rational_function() and all(holds(whole, "=", point) for point in wholes):
        raise Unclear("The two expressions agree at whole numbers only, so it depends on what is assumed.")
    # A round number makes a check that a person can repeat.
    round_points = ({name: sp.Integer(start + n) for n, name in enumerate(names)} for start in (2, 3, 1))
    shown = (it for it in round_points if defined(guards, it) and holds(whole, "≠", it))
    point = next((it for it in shown if number_at(expected, it) is not None), differing[0])
    a, b = (_decimal(number_at(it, point)) for it in (expected, claimed))
    return f"At {show_point(point)} they are {a} and {b}." if a != b else "They differ slightly."


def show_point(point: Point) -> str:
    """As in "x = 1, y = 2"."""
    signs = {name: "≈" if value.has(sp.Float) else "=" for name, value in point.items()}
    return ", ".join(f"{name} {signs[name]} {show(value)}" for name, value in point.items())
