"""Judges one claimed number against the exact one, with rounding and the form that was asked for."""

import math
import re
from enum import Enum, auto

import sympy as sp
from sympy import Expr

from tabthink.check.compare import is_real, is_zero, show_number
from tabthink.check.task import Task
from tabthink.check.verdict import Unclear, Verdict

_DECIMAL = re.compile(r"[-+]? ?([0-9]*)(?:\.([0-9]+))? ?(?:\* ?10 ?\^ ?[{(]?(-?[0-9]{1,3})[)}]?)? ?([%°])?")
_FRACTION = re.compile(r"-? ?(?:[0-9]+ ?)??(?:\\frac\{-?([0-9]+)\}\{([0-9]+)\}|([0-9]+) ?/ ?([0-9]+))")
MISROUNDED = "The answer agrees, but is not rounded as the question asks."
_SLACK = 1 + sp.Rational(1, 10**30)
_SHORT = 7


class Fit(Enum):
    EXACT = auto()
    ROUNDED = auto()
    MISROUNDED = auto()  # right, but not to the precision asked for
    DOUBTFUL = auto()  # a cut or a coarse estimate: neither right nor plainly wrong
    WRONG = auto()


def fit(exact: Expr, claimed: Expr, text: str, task: Task) -> Fit:
    """How the number `claimed`, written as `text`, fits `exact`."""
    same = is_zero(exact - claimed)
    error = abs((exact - claimed).evalf(60))
    numeral = _DECIMAL.fullmatch(text)
    asked = _asked_unit(exact, task)
    if not numeral or not is_real(exact):
        if same:
            return Fit.MISROUNDED if asked and not _multiple(exact, asked) else Fit.EXACT
        inexact = "." in text or re.search(r"\.[0-9]{2}", task.body)  # 0.333 may stand for 1/3
        return Fit.DOUBTFUL if inexact and error < abs(exact.evalf()) / 20 else Fit.WRONG
    whole, decimals = numeral[1], numeral[2] or ""
    scale = {"%": sp.Rational(1, 100), "°": sp.pi / 180, None: sp.S.One}[numeral[4]]
    unit = sp.Integer(10) ** (int(numeral[3] or 0) - len(decimals)) * scale
    nearest = same or error <= unit / 2 * _SLACK
    if asked:
        asked = _asked_unit(exact / scale, task) * scale
        if _multiple(claimed, asked) and error <= asked / 2 * _SLACK:
            if _half_went_down(exact, claimed, asked):
                return Fit.DOUBTFUL
            return Fit.EXACT if same else Fit.ROUNDED
        return Fit.MISROUNDED if nearest else Fit.DOUBTFUL if error < asked / 2 else Fit.WRONG
    if same:
        return Fit.EXACT
    figures = len((whole + decimals).lstrip("0"))
    fine = figures > 1 and (len(decimals) > 1 or figures > 2 or not exact.is_Rational)
    if (
        nearest
        and decimals
        and fine
        and not _is_short(exact / scale)
        and not _half_went_down(exact, claimed, unit)
    ):
        return Fit.ROUNDED
    size = abs(exact.evalf(60))
    cut = error < unit and abs(claimed.evalf(60)) < size
    zeros = len(whole) - len(whole.rstrip("0"))
    estimate = not decimals and zeros >= 3 and error <= min(sp.Integer(10) ** zeros / 2, size / 20)
    # Working with π ≈ 3.14 or √2 ≈ 1.414 moves the last digits.
    worked = not exact.is_Rational and error < size / 1000
    worked = worked or (len(decimals) >= 12 and error < size / 10**14)  # floating point
    if (nearest or cut) and claimed == 0 and not decimals:
        return Fit.WRONG
    if nearest or cut or estimate or worked:
        return Fit.DOUBTFUL
    return Fit.WRONG


def _half_went_down(exact: Expr, claimed: Expr, unit: Expr) -> bool:
    """At school a half goes up, away from zero. Rounding it to the even digit is a convention of its own."""
    return bool((abs(exact) - abs(claimed)).evalf(60) * _SLACK >= (unit / 2).evalf(60))


def _is_short(exact: Expr) -> bool:
    """Whether `exact` is a decimal of so few figures that nobody would round it unasked."""
    shifted = exact * 10**40
    return bool(shifted.is_Integer) and len(str(abs(shifted)).rstrip("0")) <= _SHORT


def _asked_unit(exact: Expr, task: Task) -> Expr:
    """The last place asked for; 0 if the question asks for no rounding."""
    if task.figures is not None and not is_zero(exact):
        return sp.Integer(10) ** (
            int(sp.floor(sp.log(abs(exact.evalf(60)), 10).evalf(40))) + 1 - task.figures
        )
    return sp.S.Zero if task.places is None else sp.Integer(10) ** -task.places


def _multiple(value: Expr, unit: Expr) -> bool:
    return bool((value / unit).is_Integer)


def judge_number(
    subject: str, exact: Expr, claimed: Expr, text: str, task: Task, formula: str = ""
) -> Verdict:
    """The verdict on `claimed` as the value of `subject`. If that is in words, `formula` has it in symbols."""
    value, answer = show_number(exact), text if "." in text else show_number(claimed)
    params = {"subject": formula or subject, "value": value, "answer": answer}
    found = f"Python finds that {value if value.startswith(subject + ' ') else f'{subject} is {value}'}"
    result = fit(exact, claimed, text, task)
    if result is Fit.WRONG:
        # The unit may be understood: 25 for 25%, 30 for 30°.
        units = [sp.Rational(1, 100)] * (task.form == "percent" or "%" in task.body)
        units += [sp.pi / 180] * bool(re.search(r"arc|\^ ?[{(]?-1|°", task.body))
        if all(fit(exact / unit, claimed, text, task) is Fit.WRONG for unit in units):
            return Verdict("contradicted", f"{found}, not {answer}.", "value", params)
    if result in (Fit.WRONG, Fit.DOUBTFUL):
        doubt = f"The answer {text} may be an estimate of it, or in another unit."
        raise Unclear(f"{found}. {doubt}", "value", **params, note="estimate")
    if result is Fit.MISROUNDED:
        return Verdict("incomplete", f"{found}. {MISROUNDED}", "value", params | {"note": "misrounded"})
    if fault := _fault_of_form(text, task):
        note = "form" if fault.startswith("is not written") else "unsimplified"
        return Verdict(
            "incomplete", f"{found}. The answer equals it, but {fault}.", "value", params | {"note": note}
        )
    if result is Fit.ROUNDED:
        return Verdict(
            "confirmed", f"{found}, which is {text} as rounded.", "value", params | {"note": "rounded"}
        )
    return Verdict("confirmed", f"{found}.", "value", params)


def _fault_of_form(text: str, task: Task) -> str:
    fraction = _FRACTION.fullmatch(text)
    has_form = {
        "": True,
        "decimal": (_DECIMAL.fullmatch(text) or "\\repeat" in text) and "%" not in text,
        "fraction": "." not in text and "%" not in text and "\\repeat" not in text,
        "percent": text.endswith("%"),
    }[task.form]
    if not has_form:
        return f"is not written as a {task.form}"
    if task.lowest or task.kind == "simplify":
        if fraction and math.gcd(*(int(part) for part in fraction.groups() if part)) > 1:
            return "is not in lowest terms"
        radicands = re.findall(r"sqrt ?[{(]?([0-9]{1,9})(?![0-9.]| ?[-+*/^a-z])", text)
        if any(power > 1 for n in radicands for power in sp.factorint(int(n)).values()):
            return "its square root can be simplified"
    return ""
