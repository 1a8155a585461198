"""Whether a written number is a value exactly, a right rounding of it, a rough one, or something else."""

import re
from enum import Enum, auto

import sympy as sp
from sympy import Expr

from tabthink.check.answers.written import Written
from tabthink.check.maths.compare import is_real, is_zero
from tabthink.check.question.task import Task

#: Lets a comparison at exactly half a unit pass, despite floating point.
_SLACK = 1 + sp.Rational(1, 10**30)
#: Nobody rounds a decimal of up to so many figures unless asked to.
_SHORT = 7


class Fit(Enum):
    EXACT = auto()
    ROUNDED = auto()
    MISROUNDED = auto()  # right, but not to the precision asked for
    DOUBTFUL = auto()  # cut off or coarse: neither right nor plainly wrong
    WRONG = auto()


def fit(value: Expr, written: Written, task: Task) -> Fit:
    claimed, unit, asked = written.value, written.last_place, asked_place(value, task)
    same, error, size = is_zero(value - claimed), abs((value - claimed).evalf(60)), abs(value.evalf(60))
    if unit is None or not is_real(value):
        if same:
            return Fit.MISROUNDED if asked and not (value / asked).is_Integer else Fit.EXACT
        inexact = "." in written.text or re.search(r"\.[0-9]{2}", task.text)  # 0.333 may stand for 1/3
        return Fit.DOUBTFUL if inexact and error < size / 20 else Fit.WRONG
    nearest = same or error <= unit / 2 * _SLACK
    if asked and (claimed / asked).is_Integer and error <= asked / 2 * _SLACK:
        return Fit.DOUBTFUL if _half_went_down(value, claimed, asked) else Fit.EXACT if same else Fit.ROUNDED
    if asked:
        return Fit.MISROUNDED if nearest else Fit.DOUBTFUL if error < asked / 2 else Fit.WRONG
    if same:
        return Fit.EXACT
    decimals = written.parts.get("decimals", "")
    fine = decimals and written.figures >= (2 if task.form.name == "decimal" else 3)
    if nearest and fine and not _is_short(value) and not _half_went_down(value, claimed, unit):
        return Fit.ROUNDED
    cut = error < unit and abs(claimed.evalf(60)) < size
    if (nearest or cut) and claimed == 0 and not decimals:
        return Fit.WRONG
    zeros = len(whole := written.parts.get("whole", "")) - len(whole.rstrip("0"))
    estimate = not decimals and zeros >= 3 and error <= min(sp.Integer(10) ** zeros / 2, size / 20)
    # Working with π ≈ 3.14, or in floating point, moves the last digits.
    drifted = error < size / (10**14 if value.is_Rational else 1000) and (decimals or not value.is_Rational)
    return Fit.DOUBTFUL if nearest or cut or estimate or drifted else Fit.WRONG


def asked_place(value: Expr, task: Task) -> Expr | None:
    """The value of the last digit that `task` asks for. None if it asks for no rounding."""
    form = task.form
    if form.figures is not None and not is_zero(value):
        magnitude = int(sp.floor(sp.log(abs(value.evalf(60)), 10).evalf(40)))
        return sp.Integer(10) ** (magnitude + 1 - form.figures)
    return None if form.places is None else sp.Integer(10) ** -form.places


def rounded(value: Expr, place: Expr) -> str:
    """The real `value` to the nearest multiple of `place`, a power of ten. A half goes away from zero."""
    value = value if value.is_Rational else sp.re(value.evalf(60))
    steps, decimals = int(abs(value) / place + sp.S.Half), len(str(place.q)) - 1
    digits = str(steps * place.p).rjust(decimals + 1, "0")
    digits = f"{digits[:-decimals]}.{digits[-decimals:]}" if decimals else digits
    return "-" * bool(value < 0 and steps) + digits


def _half_went_down(value: Expr, claimed: Expr, unit: Expr) -> bool:
    """At school a half goes up, away from zero. Rounding it to the even digit is a convention of its own."""
    return bool((abs(value) - abs(claimed)).evalf(60) * _SLACK >= (unit / 2).evalf(60))


def _is_short(value: Expr) -> bool:
    shifted = value * 10**40
    return bool(shifted.is_Integer) and len(str(abs(shifted)).rstrip("0")) <= _SHORT
