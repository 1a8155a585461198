"""The value of a formula in floating point, with each letter at a fixed number. No SymPy.

That is enough to tell whether two attempts wrote the same thing. It is never the ground for a verdict.
"""

import cmath
import math
import re
from collections.abc import Callable

_FUNCTIONS: dict[str, Callable[[complex], complex]] = {
    "sqrt": cmath.sqrt,
    "sin": cmath.sin,
    "cos": cmath.cos,
    "tan": cmath.tan,
    "cot": lambda z: 1 / cmath.tan(z),
    "sec": lambda z: 1 / cmath.cos(z),
    "csc": lambda z: 1 / cmath.sin(z),
    "exp": cmath.exp,
    "ln": cmath.log,
    "log": cmath.log10,
}
_CONSTANTS = {"π": math.pi, "e": math.e, "i": 1j}
_CLOSERS = {"(": ")", "{": "}", "[": "]"}
_TOKEN = re.compile(rf"\\[a-z]+|{'|'.join(_FUNCTIONS)}|[0-9]*\.?[0-9]+|\S")


def estimate(formula: str) -> complex | None:
    """The value of a normalised formula; None if it is not one."""
    rest = _TOKEN.findall(formula)[::-1]
    try:
        value = _sum(rest)
    except (ArithmeticError, IndexError, RecursionError, ValueError):
        return None
    return value if not rest and cmath.isfinite(value) else None


# Each function below takes what it reads off `rest`, the tokens in reverse order.


def _take(rest: list[str], *tokens: str) -> str:
    return rest.pop() if rest and rest[-1] in tokens else ""


def _sum(rest: list[str]) -> complex:
    value = _product(rest)
    while sign := _take(rest, "+", "-"):
        value += _product(rest) * (-1 if sign == "-" else 1)
    return value


def _product(rest: list[str]) -> complex:
    value = _power(rest)
    while rest and rest[-1] not in "+-)}]":
        value = value / _power(rest) if _take(rest, "/", "÷") else value * _factor(rest)
    return value


def _factor(rest: list[str]) -> complex:
    if not _take(rest, "*") and rest[-1][-1].isdigit():
        raise ValueError("a number follows with no operator")
    return _power(rest)


def _power(rest: list[str]) -> complex:
    if sign := _take(rest, "+", "-"):
        return 0 - _power(rest) if sign == "-" else _power(rest)
    base = _atom(rest)
    return base ** _power(rest) if _take(rest, "^") else base


def _atom(rest: list[str]) -> complex:
    token = rest.pop()
    if token in _CLOSERS:
        value = _sum(rest)
        if rest.pop() != _CLOSERS[token]:
            raise ValueError("the brackets do not match")
        return value
    if token in ("\\frac", "\\repeat"):
        return _atom(rest) / _atom(rest)
    if token in _FUNCTIONS:
        return _FUNCTIONS[token](_atom(rest) if rest[-1] in _CLOSERS else _power(rest))
    if len(token) == 1 and token.isalpha():
        return complex(_CONSTANTS.get(token, 1.1 + ord(token) ** 0.5 * 7 % 1))
    return complex(float(token))
