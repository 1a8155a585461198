"""What the labels of the grammar compute from values, and from the members of a set."""

import math
import statistics
from collections.abc import Callable
from fractions import Fraction

import sympy as sp
from sympy import Expr

from tabthink.check.maths.values import Misfit, exact, real, whole
from tabthink.check.verdict import Unclear


def remainder(value: Expr, divisor: Expr) -> Expr:
    if not divisor.is_number:
        return sp.rem(*_polynomials(value, divisor)).as_expr()
    value, modulus = exact(value), whole(divisor)
    if modulus < 1 or not value.is_Rational or math.gcd(value.q, modulus) > 1:
        raise Unclear("Python takes remainders of whole numbers only.")
    return sp.Integer(value.p * pow(value.q, -1, modulus) % modulus)


def _quotient(value: Expr, divisor: Expr) -> Expr:
    if not divisor.is_number:
        return sp.quo(*_polynomials(value, divisor)).as_expr()
    if not (value / divisor).is_Integer:
        raise Unclear("It is not clear whether the quotient is to be a whole number.", "ambiguous")
    return value / divisor


def _polynomials(*values: Expr) -> list[sp.Poly]:
    letters = set().union(*(it.free_symbols for it in values))
    if len(letters) != 1 or not all(it.is_polynomial() for it in values):
        raise Unclear("Python does that for polynomials in one letter only.")
    return [sp.Poly(it, *letters, field=True) for it in values]


def magnitude(value: Expr) -> Expr:
    if isinstance(value, sp.MatrixBase):
        return _vector(value).norm()
    return sp.Abs(value)


def _number(value: Expr) -> Expr:
    """A letter may stand for a complex number, and SymPy is told that all are real."""
    if not value.is_number:
        raise Unclear("A number is needed where the question has letters.")
    return value


def _conjugate(value: Expr) -> Expr:
    if not _number(value).has(sp.I):
        raise Unclear("The conjugate of a real number may be that of a square root.", "ambiguous")
    return sp.conjugate(value)


def _vector(value: Expr) -> Expr:
    if not (isinstance(value, sp.MatrixBase) and value.cols == 1):
        raise Misfit
    return value


def _square(value: Expr) -> Expr:
    if not (isinstance(value, sp.MatrixBase) and value.is_square):
        raise Misfit
    return value


def _distance(a: Expr, b: Expr) -> Expr:
    """The origin is the number 0, whatever the dimension."""
    return magnitude(b if a == 0 else a if b == 0 else a - b)


def _digit(place: int) -> Callable[[Expr], Expr]:
    return lambda value: sp.Integer(abs(whole(value)) // 10**place % 10)


def _coefficient(term: Expr, value: Expr) -> Expr:
    """Of x^2, x^2 y or, for the constant term, 1."""
    terms = [it.as_coeff_Mul() for it in sp.Add.make_args(sp.expand(value))]
    letters = value.free_symbols
    monic = term.as_coeff_Mul()[0] == 1 and (term == 1 or term.free_symbols == letters)
    if not (monic and value.is_rational_function()):
        raise Unclear("It is not clear which coefficient is meant.", "ambiguous")
    split = [(number, *rest.as_independent(*letters, as_Add=False)) for number, rest in terms]
    return sp.Add(*(number * factor for number, factor, power in split if power == term))


def _conic(equation: Expr) -> list[Expr]:
    """The coefficients of x², y², x, y and 1."""
    x, y = sp.symbols("x y", real=True)
    if not equation.free_symbols <= {x, y} or not equation.is_polynomial():
        raise Unclear("Python reads lines and curves in x and y only.")
    found = [sp.Poly(equation, x, y).coeff_monomial(it) for it in (x**2, y**2, x, y, 1)]
    if sp.expand(equation - sum(a * b for a, b in zip(found, (x**2, y**2, x, y, 1), strict=True))) != 0:
        raise Unclear("Python does not know this curve.")
    return found


def _slope_of(equation: Expr) -> Expr:
    xx, yy, x, y, _ = _conic(equation)
    if xx or yy or not y:
        raise Unclear("The equation is not that of a line with a slope.")
    return -x / y


def _vertex(equation: Expr) -> Expr:
    xx, yy, x, y, constant = _conic(equation)
    if yy or not (xx and y):
        raise Unclear("The equation is not that of an upright parabola.")
    return sp.ImmutableMatrix([-x / (2 * xx), (x**2 / (4 * xx) - constant) / y])


def _root(value: Expr, degree: int) -> Expr:
    if real(value) < 0 and degree == 2:
        raise Unclear("The root is not a real number.")
    return sp.real_root(value, degree)


def _misfit() -> Expr:
    raise Misfit


def _pair(operation: Callable[[Expr, Expr], Expr]) -> Callable[[list[Expr]], Expr]:
    def of_two(values: list[Expr]) -> Expr:
        if len(values) != 2:
            raise Misfit
        return operation(*values)

    return of_two


def _difference(a: Expr, b: Expr) -> Expr:
    if real(a) < real(b):
        raise Unclear("It is not clear whether the difference has a sign.", "ambiguous")
    return a - b


def _slope(a: Expr, b: Expr) -> Expr:
    run, rise = _vector(b) - _vector(a)
    return rise / run


def _median(values: list[Expr]) -> Expr:
    ordered = sorted(values, key=real)
    return (ordered[len(values) // 2] + ordered[(len(values) - 1) // 2]) / 2


def _mode(values: list[Expr]) -> Expr:
    modes = statistics.multimode(Fraction(str(real(it))) for it in values)
    if len(modes) != 1:
        raise Unclear("There is no single mode.")
    return sp.Rational(modes[0])


OF_VALUES: dict[str, Callable[..., Expr]] = {
    "quotient": _quotient,
    "inverse_modulo": lambda value, modulus: remainder(1 / value, modulus),
    "units_digit": _digit(0),
    "tens_digit": _digit(1),
    "hundreds_digit": _digit(2),
    "last_digits": lambda count, value: sp.Integer(abs(whole(value)) % 10 ** min(whole(count), 100)),
    "square_root": lambda value: _root(value, 2) if value.is_number else sp.sqrt(value),
    "cube_root": lambda value: _root(value, 3),
    "square": lambda value: value**2,
    "cube": lambda value: value**3,
    "reciprocal": lambda value: 1 / value,
    "half": lambda value: value / 2,
    "twice": lambda value: 2 * value,
    "exponent": lambda base, value: sp.log(value) / sp.log(base),
    "percentage": lambda total, part: part / total,
    "magnitude": magnitude,
    "bars": lambda value: value.det() if getattr(value, "is_square", 0) is True else magnitude(value),
    "conjugate": _conjugate,
    "norm": lambda value: _vector(value).norm(),
    "real_part": lambda value: sp.re(_number(value)),
    "imaginary_part": lambda value: sp.im(_number(value)),
    "floor": lambda value: sp.floor(exact(value)),
    "ceiling": lambda value: sp.ceiling(exact(value)),
    "determinant": lambda value: _square(value).det(),
    "inverse": lambda value: _square(value).inv(),
    "projection": lambda a, b: _vector(b) * _vector(a).dot(b) / b.dot(b),
    "factorial": lambda value: sp.factorial(whole(value)) if 0 <= value < 10**4 else _misfit(),
    "logarithm": lambda base, value: sp.log(value) / sp.log(base) if min(base, value) > 0 else _misfit(),
    "plus": lambda a, b: a + b,
    "subtracted": lambda a, b: b - a,
    "times": lambda a, b: a * b if not isinstance(a, sp.MatrixBase) or a.cols > 1 else _misfit(),
    "divided": lambda a, b: a / b,
    "origin": lambda: sp.S.Zero,
    "distance_to": _distance,
    "slope_of": _slope_of,
    "vertex": _vertex,
    "degree": lambda value: sp.Integer(_polynomials(value)[0].degree()),
    "discriminant": lambda value: _polynomials(value)[0].discriminant(),
    "coefficient": _coefficient,
    "constant_term": lambda value: _coefficient(sp.S.One, value),
}
OF_SETS: dict[str, Callable[[list[Expr]], Expr]] = {
    "sum": lambda values: sum(values[1:], values[0]),
    "product": lambda values: math.prod(values[1:], start=values[0]),
    "mean": lambda values: sp.Add(*values) / len(values),
    "median": _median,
    "mode": _mode,
    "spread": lambda values: max(values, key=real) - min(values, key=real),
    "largest": lambda values: max(values, key=real),
    "smallest": lambda values: min(values, key=real),
    "gcd": lambda values: sp.Integer(math.gcd(*map(whole, values))),
    "lcm": lambda values: sp.Integer(math.lcm(*map(whole, values))),
    "gap": _pair(lambda a, b: sp.Abs(a - b)),
    "difference": _pair(_difference),
    "dot": _pair(lambda a, b: _vector(a).dot(_vector(b))),
    "cross": _pair(lambda a, b: _vector(a).cross(_vector(b))),
    "distance": _pair(_distance),
    "midpoint": _pair(lambda a, b: (a + b) / 2),
    "slope": _pair(_slope),
}


def coefficients(value: Expr) -> list[Expr]:
    """From the highest power down, with a 0 for each power that is missing."""
    return list(_polynomials(value)[0].all_coeffs())
