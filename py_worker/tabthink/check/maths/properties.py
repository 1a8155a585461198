"""The sets of numbers that words such as "odd", "three-digit" and "divisible by 7" stand for."""

import math
from collections.abc import Callable

import sympy as sp
from sympy import Expr

from tabthink.check.maths.compare import is_real
from tabthink.check.maths.operations import coefficients
from tabthink.check.maths.values import Numbers, real, whole
from tabthink.check.verdict import Unclear

_LARGEST_FACTORED = 10**24


def _integers(test: Callable[[int], bool], low: Expr = -sp.oo, high: Expr = sp.oo) -> Numbers:
    return Numbers(whole=True, low=sp.S(low), high=sp.S(high), tests=(lambda value: test(int(value)),))


def _from(low: Expr, high: Expr, *, ends: bool) -> Numbers:
    low, high = (it if it.is_infinite else real(it) for it in (low, high))
    span = Numbers(low=min(low, high), high=max(low, high))
    return span if ends else span.where(lambda value: real(value) not in (low, high))


def _multiples(*values: Expr) -> Numbers:
    step = math.lcm(*map(whole, values))
    return _integers(lambda n: n % step == 0)


def _length(digits: Expr) -> Numbers:
    if (count := min(whole(digits), 100)) < 2:
        raise Unclear("It is not clear whether 0 has one digit.", "ambiguous")
    return _integers(lambda _: True, 10 ** (count - 1), 10**count - 1)


def _factorable(value: Expr) -> int:
    number = whole(value)
    if number < 1 or max(sp.factorint(number, limit=10**4), default=1) > _LARGEST_FACTORED:
        raise Unclear("Python factors positive whole numbers of a modest size only.")
    return number


def _divisors(*values: Expr) -> Numbers:
    number = _factorable(sp.Integer(math.gcd(*map(whole, values))))
    if sp.divisor_count(number) > 10**5:
        raise Unclear("There are too many divisors to list.", "too_large")
    return Numbers(tuple(map(sp.Integer, sp.divisors(number))), open=frozenset({"negative"}))


def prime_factors(value: Expr) -> list[Expr]:
    """With their repeats."""
    return [sp.Integer(it) for it in sp.factorint(_factorable(value), multiple=True)]


_PRIMES = _integers(sp.isprime, 2)
_SQUARES = _integers(lambda n: math.isqrt(n) ** 2 == n, 0)
_CUBES = _integers(lambda n: bool(sp.integer_nthroot(abs(n), 3)[1]))

#: Each takes the values of its rule's parts. A part that is a set is given member by member.
SETS: dict[str, Callable[..., Numbers]] = {
    "numbers": Numbers,
    "complex": Numbers,
    "integers": lambda: Numbers(whole=True),
    "whole": lambda: Numbers(whole=True),
    "reals": lambda: Numbers(tests=(is_real,)),
    "real": lambda: Numbers(tests=(is_real,)),
    "positive": lambda: _from(sp.S.Zero, sp.oo, ends=False),
    "negative": lambda: _from(-sp.oo, sp.S.Zero, ends=False),
    "nonnegative": lambda: _from(sp.S.Zero, sp.oo, ends=True),
    "nonzero": lambda: Numbers(tests=(lambda value: value != 0,)),
    "odd": lambda: _integers(lambda n: n % 2 == 1),
    "even": lambda: _integers(lambda n: n % 2 == 0),
    "prime": lambda: _PRIMES,
    "primes": lambda: _PRIMES,
    "composite": lambda: _integers(lambda n: not sp.isprime(n), 4),
    "is_square": lambda: _SQUARES,
    "perfect_squares": lambda: _SQUARES,
    "is_cube": lambda: _CUBES,
    "perfect_cubes": lambda: _CUBES,
    "length": _length,
    "between_inclusive": lambda low, high: _from(low, high, ends=True),
    "between_exclusive": lambda low, high: _from(low, high, ends=False),
    "below": lambda high: _from(-sp.oo, high, ends=False),
    "above": lambda low: _from(low, sp.oo, ends=False),
    "at_most": lambda high: _from(-sp.oo, high, ends=True),
    "at_least": lambda low: _from(low, sp.oo, ends=True),
    "multiples": _multiples,
    "common_multiples": _multiples,
    "divisible": _multiples,
    "divisible_by_all": _multiples,
    "divides": lambda value: _dividing(whole(value)),
    "divides_all": lambda *values: _dividing(math.gcd(*map(whole, values))),
    "coprime": lambda value: _integers(lambda n: math.gcd(n, whole(value)) == 1),
    "congruent": lambda rest, modulus: _integers(lambda n: (n - whole(rest)) % whole(modulus) == 0),
    "divisors": _divisors,
    "common_divisors": _divisors,
    "proper_divisors": lambda value: _divisors(value).where(lambda it: it != value),
    "prime_factors": lambda value: Numbers(tuple(prime_factors(value)), open=frozenset({"repeated"})),
    "digits": lambda value: Numbers(tuple(map(sp.Integer, str(abs(whole(value)))))),
    "coefficients": lambda value: Numbers(tuple(it for it in coefficients(value) if it)),
}


def _dividing(number: int) -> Numbers:
    return _integers(lambda n: n != 0 and number % n == 0, -abs(number), abs(number))
