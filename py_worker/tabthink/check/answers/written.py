"""How an answer is written: the shape of a number, and whether a formula still has work left in it."""

import math
import re
from collections import Counter
from dataclasses import dataclass
from typing import Literal

import sympy as sp
from sympy import Expr

from tabthink.check.maths.calculator import Calculator
from tabthink.check.maths.values import exact
from tabthink.check.notation.spelling import FUNCTIONS

Shape = Literal["integer", "decimal", "scientific", "repeating", "fraction", "mixed", "formula"]
UNITS = {"%": sp.Rational(1, 100), "°": sp.pi / 180, "": sp.S.One}
_FRACTION = r"(?:\\frac\{-?(?P<top>[0-9]+)\}\{(?P<bottom>[0-9]+)\}|(?P<above>[0-9]+) ?/ ?(?P<below>[0-9]+))"
_NO_SYMBOL = rf"(?<![0-9.])1 ?/|\\frac\{{1\}}|\\[a-z]+|[aA]?(?:{FUNCTIONS})|arc|Abs|factorial|pi"
_DIGITS = r"(?P<whole>[0-9]*)(?:\.(?P<decimals>[0-9]+))?"
_SHAPES: dict[Shape, str] = {
    "integer": r"(?P<whole>[0-9]+)",
    "decimal": _DIGITS,
    "scientific": rf"{_DIGITS} ?\* ?10 ?\^ ?[{{(]?(?P<exponent>-?[0-9]{{1,3}})[)}}]?",
    "repeating": r"\\repeat\{[0-9]+\}\{[0-9]+\}",
    "fraction": _FRACTION,
    "mixed": rf"[0-9]+(?: |(?=\\)){_FRACTION}",
}


@dataclass(frozen=True, slots=True)
class Written:
    """One value of an answer. `value` is without the `unit`, so 33⅓% has the value 100/3."""

    text: str
    value: Expr
    unit: str
    shape: Shape
    #: The named groups of its shape's pattern.
    parts: dict[str, str]

    @classmethod
    def of(cls, text: str) -> "Written":
        """Raises Unclear if `text` is no formula."""
        core, unit = (text[:-1].strip(), text[-1]) if text.endswith(("%", "°")) else (text, "")
        for shape, pattern in _SHAPES.items():
            if match := re.fullmatch(rf"[-+]? ?{pattern}", core):
                # Leading zeros are right in "the last two digits".
                value = Calculator().read(re.sub(r"^0+(?=[0-9]+$)|^\+", "", core))
                return cls(text, value, unit, shape, {k: it for k, it in match.groupdict().items() if it})
        return cls(text, Calculator().read(text), "", "formula", {})

    @property
    def last_place(self) -> Expr | None:
        """The value of the last digit of a number in decimal notation."""
        if self.shape not in ("integer", "decimal", "scientific"):
            return None
        return sp.Integer(10) ** (int(self.parts.get("exponent", 0)) - len(self.parts.get("decimals", "")))

    @property
    def figures(self) -> int:
        return len((self.parts.get("whole", "") + self.parts.get("decimals", "")).lstrip("0"))

    @property
    def reducible(self) -> bool:
        """It is a fraction that is not in lowest terms, or has a square under a square root."""
        numbers = [int(self.parts[it]) for it in ("top", "above", "bottom", "below") if it in self.parts]
        radicands = re.findall(r"sqrt ?[{(]?([0-9]{1,9})(?![0-9.]| ?[-+*/^a-z])", self.text)
        square = any(power > 1 for number in radicands for power in sp.factorint(int(number)).values())
        return square or (bool(numbers) and (numbers[1] == 1 or math.gcd(*numbers) > 1))


def symbols_of(text: str) -> Counter[str]:
    """The numerals and letters of a formula, without its signs and functions, and without the 1 of 1/x."""
    text = re.sub(_NO_SYMBOL, " ", text)
    return Counter(it.lower() for it in re.findall(r"[0-9]*\.?[0-9]+|[A-DF-Za-df-zα-ορ-ω]", text))


def is_finished(text: str, value: Expr, *, strict: bool) -> bool:
    """Whether `text` is written with the same numerals and letters as a form in which Python would write `value`.

    That tells 2√2 from √8, and x^5 from x^2 x^3. It rejects some finished forms too, so False is no ground for
    faulting an answer. With `strict`, a root may not stay in a denominator.
    """
    if (value := exact(value)).is_Rational and not re.fullmatch(
        r"-?[0-9.]+|-?(?:\\frac\{\d+\}\{|\d+/)\d+\}?", text
    ):
        return False
    if re.search(r"\^[^()]*\) ?\^", text):
        return False
    expanded = sp.expand(sp.radsimp(value) if value.is_number else value, log=False, power_exp=False)
    top, bottom = sp.fraction(sp.together(expanded))
    forms = [str(expanded), f"({sp.expand(top, log=False)})/({sp.expand(bottom)})".removesuffix("/(1)")]
    if "." in text:
        forms.append(re.sub(r"(\.[0-9]*?)0+\b", r"\1", str(sp.nfloat(expanded, 12))))
    if value.is_number and value and not strict:
        forms.append(f"1/({1 / value})")
    if not value.is_number and not value.is_polynomial():
        forms.append(str(value))
        if value.is_rational_function():
            forms += [str(sp.cancel(value)), str(sp.factor(value)), f"{sp.expand(top)} {sp.factor(bottom)}"]
    return symbols_of(text) in [symbols_of(re.sub(r"\(1\)/|\.(?![0-9])", " ", form)) for form in forms]
