"""The value of a normalised formula, without SymPy or the parser.

Arithmetic on numerals is exact, which marks need. Roots, functions and letters are computed in floating point,
with each letter at a fixed number. That is enough to count votes, and is never the ground for a verdict.
"""

import cmath
import math
import re
from collections.abc import Callable
from fractions import Fraction

Value = Fraction | complex

_MAX_BITS = 1200
_FUNCTIONS: dict[str, Callable[[complex], complex]] = {"ln": cmath.log, "log": cmath.log10}
_FUNCTIONS |= {name: getattr(cmath, name) for name in ("sqrt", "sin", "cos", "tan", "exp")}
_FUNCTIONS |= {"cot": lambda z: 1 / cmath.tan(z), "sec": lambda z: 1 / cmath.cos(z)}
_FUNCTIONS |= {"csc": lambda z: 1 / cmath.sin(z)}
_CONSTANTS = {"π": math.pi, "e": math.e, "i": 1j}
_CLOSERS = {"(": ")", "{": "}", "[": "]"}
_MIXED = re.compile(r"(?<![\w.^/])([0-9]+)(?: ?\\frac\{([0-9]+)\}\{([0-9]+)\}| ([0-9]+)/([0-9]+))")
_TOKEN = re.compile(rf"\\[a-z]+|{'|'.join(_FUNCTIONS)}|[0-9]*\.?[0-9]+|\S")


def evaluate(formula: str) -> Value | None:
    """The value by the usual order of operations. None if `formula` is no formula, is undefined or is huge."""
    formula = _MIXED.sub(lambda it: f"({it[1]}+{it[2] or it[4]}/{it[3] or it[5]})", formula)
    rest = _TOKEN.findall(formula)[::-1]
    try:
        value = _sum(rest)
    except (ArithmeticError, IndexError, RecursionError, ValueError):
        return None
    return value if not rest and (isinstance(value, Fraction) or cmath.isfinite(value)) else None


# Each function below pops what it reads from `rest`, which holds the remaining tokens in reverse order.


def _take(rest: list[str], *tokens: str) -> str:
    return rest.pop() if rest and rest[-1] in tokens else ""


def _sum(rest: list[str]) -> Value:
    value = _product(rest)
    while sign := _take(rest, "+", "-"):
        value += _product(rest) * (-1 if sign == "-" else 1)
    return value


def _product(rest: list[str]) -> Value:
    value = _power(rest)
    while rest and rest[-1] not in "+-)}]":
        sign = _take(rest, "*", "/", "÷")
        if not sign and rest[-1][-1].isdigit():
            raise ValueError("a number follows with no operator")
        value = value / _power(rest) if sign in ("/", "÷") else value * _power(rest)
    return value


def _power(rest: list[str]) -> Value:
    if sign := _take(rest, "+", "-"):
        return 0 - _power(rest) if sign == "-" else _power(rest)
    base = _atom(rest)
    if _take(rest, "!"):
        if not (isinstance(base, Fraction) and base.denominator == 1 and base <= 100):
            raise ValueError("not a small whole number")
        base = Fraction(math.factorial(int(base)))
    if not _take(rest, "^"):
        return base
    exponent = _power(rest)
    if not (isinstance(base, Fraction) and isinstance(exponent, Fraction) and exponent.denominator == 1):
        return complex(base) ** complex(exponent)
    bits = max(base.numerator.bit_length(), base.denominator.bit_length())
    if bits * abs(exponent) > _MAX_BITS or base == exponent == 0:
        raise ValueError("too large, or 0^0")
    return base ** int(exponent)


def _atom(rest: list[str]) -> Value:
    token = rest.pop()
    if token in _CLOSERS:
        value = _sum(rest)
        if rest.pop() != _CLOSERS[token]:
            raise ValueError("the brackets do not match")
        return value
    if token in ("\\frac", "\\repeat"):
        return _atom(rest) / _atom(rest)
    if token in _FUNCTIONS:
        return _FUNCTIONS[token](complex(_atom(rest) if rest[-1] in _CLOSERS else _power(rest)))
    if len(token) == 1 and token.isalpha():
        return complex(_CONSTANTS.get(token, 1.1 + ord(token) ** 0.5 * 7 % 1))
    return Fraction(token)
