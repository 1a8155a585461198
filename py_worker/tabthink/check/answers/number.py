"""Compares an answer with one number: its value, its rounding, and the form that was asked for."""

import re

import sympy as sp
from sympy import Expr

from tabthink.check.answers.rounding import Fit, asked_place, fit
from tabthink.check.answers.worked import Finding, Match, Shown, in_form, latex
from tabthink.check.answers.written import UNITS, Written, is_finished, symbols_of
from tabthink.check.maths.calculator import IN_A_BASE, from_base
from tabthink.check.maths.compare import is_real, is_zero, show, show_number
from tabthink.check.maths.results import Limit, Number
from tabthink.check.maths.values import whole
from tabthink.check.question.task import Task
from tabthink.check.reply.final import special
from tabthink.check.verdict import Unclear, Verdict

#: For each form, the shapes that have it, and those on which teachers differ.
_FORMS = {
    "decimal": ({"integer", "decimal", "repeating"}, {"scientific"}),
    "fraction": ({"integer", "fraction"}, {"mixed", "formula"}),
    "improper": ({"integer", "fraction"}, {"formula"}),
    "mixed": ({"integer", "mixed"}, {"formula"}),
}
_INCOMPARABLE, _UNFINISHED = Match("unchecked", "incomparable"), Match("unchecked", "unfinished")


def compare_number(result: Number, answer: str, shown: Shown) -> Verdict:
    task = shown.task
    if task.form.base or re.search(IN_A_BASE, f"{task.text} {answer}"):
        return _in_a_base(result.value, answer, shown)
    written = Written.of(re.sub(r"(?<=[0-9]) (?:square )?units$", "", answer))
    found = match_number(result, written, task)
    # 3/4 is no answer to "What is 3/4?", though it is to "What is the reciprocal of 4/3?".
    alone = len(task.formulas) == 1 and task.trees[0].parts[0].label in ("formula", "text")
    repeats = alone and symbols_of(task.formulas[0]) == symbols_of(answer) and written.shape != "integer"
    if repeats and found.outcome == "confirmed" and not (task.form.name or task.form.rounded):
        found = _UNFINISHED
    unit = "%" if task.form.name == "percent" else "°" * (written.unit == "°")
    value = result.value / UNITS[unit]
    given = written.text if "." in written.text else show_number(written.value) + written.unit
    return shown.value(in_form(value, unit, task), show_number(value) + unit, given).verdict(*found)


def match_number(result: Number, written: Written, task: Task) -> Match:
    """Holds one value of an answer to `result`, and to the form that `task` asks for."""
    form, unit, value = task.form, written.unit, result.value / UNITS[written.unit]
    angle = bool(re.search(r"arc|(?:sin|cos|tan) ?\^ ?[{(]?-1|°", task.text))
    if not written.value.is_number or (is_real(value) and not is_real(written.value)):
        return _INCOMPARABLE
    found, share = fit(value, written, task), form.name == "percent" or result.share
    if found is Fit.EXACT and unit and form.name in (*_FORMS, "radians"):
        return Match("incomplete", "form")
    if (unit == "%" and not share) or (unit == "°" and not angle) or form.name == "interval":
        return _INCOMPARABLE
    # A rounding of the value may be another of the options, or the very number that was to be worked on.
    in_question = abs(written.value) in map(sp.Rational, re.findall(r"[0-9]*\.?[0-9]+", task.text))
    unasked = found is not Fit.EXACT and not form.rounded
    if found is Fit.WRONG or (unasked and result.option and in_question):
        # The unit may be understood: 25 for 25%, 30 for 30°.
        units = "%" * (share or "%" in task.text) + "°" * (angle or (task.lists and "π" in task.text))
        others = [*(result.value / UNITS[it] for it in units if not unit), *result.alike]
        congruent = any(((written.value - value) / modulus).is_Integer for modulus in result.moduli)
        loose = written.shape == "formula" and not is_finished(written.text, written.value, strict=False)
        excused = congruent or loose or any(fit(it, written, task) is not Fit.WRONG for it in others)
        return _INCOMPARABLE if excused else Match("contradicted")
    if found is Fit.DOUBTFUL or (unasked and (result.option or in_question or form.exact)):
        return Match("unchecked", "estimate")
    if found is Fit.MISROUNDED:
        return Match("incomplete", "misrounded")
    return _fault_of_form(written, task) or Match("confirmed", "rounded" if found is Fit.ROUNDED else None)


def _fault_of_form(written: Written, task: Task) -> Match | None:
    """For an answer whose value is right."""
    form, shape = task.form, written.shape
    simplest = form.simplest or task.kind in ("simplify", "expand", "single_fraction")
    if form.name == "percent" and written.unit != "%":
        return Match("incomplete", "form")
    if form.name in _FORMS and shape not in _FORMS[form.name][0]:
        proper = form.name == "mixed" and abs(written.value) < 1
        return _UNFINISHED if proper or shape in _FORMS[form.name][1] else Match("incomplete", "form")
    if written.reducible:
        return Match("incomplete", "unsimplified") if simplest else _UNFINISHED
    # "Simplify 6/8" wants a fraction, and 3.0 is not how 2.996 is written to two places.
    free = "." in task.text or form.name or form.rounded
    decimal = simplest and not free and shape in ("decimal", "repeating", "scientific")
    place = asked_place(written.value, task)
    padded = place and written.last_place not in (place, min(place, sp.S.One))
    unfinished = shape == "formula" and not is_finished(written.text, written.value, strict=simplest)
    return _UNFINISHED if decimal or padded or unfinished else None


def compare_limit(result: Limit, answer: str, shown: Shown) -> Verdict:
    left, right, none = result.left, result.right, special(answer) == "undefined"
    infinite = {"∞": sp.oo, "+∞": sp.oo, "-∞": -sp.oo}.get(answer.replace(" ", ""))
    is_number = not (none or infinite) and Written.of(answer).value.is_number
    if left != right and (left.is_infinite or right.is_infinite or not is_zero(left - right)):
        sides = {"subject": shown.plain, "left": show(left), "right": show(right)}
        sentence = (
            f"Python finds that {shown.plain} is {show(left)} from the left, {show(right)} from the right"
        )
        tex = [re.sub(r"(\\to .*?)\} (?=[^}])", rf"\1^{it}}} ", shown.subject, count=1) for it in "-+"]
        finding = Finding(
            rf"{tex[0]} = {latex(left)},\ {tex[1]} = {latex(right)}", sentence, "no_limit", sides
        )
        return finding.verdict("confirmed" if none else "contradicted" if is_number else "unchecked")
    if is_number and not left.is_infinite:
        return compare_number(Number(left), answer, shown)
    finding = shown.value(f"= {latex(left)}", show(left), answer)
    if infinite == left or (none and left.is_infinite and "∫" in shown.plain):
        return finding.verdict("confirmed")
    # Some say that an infinite limit does not exist, and in Chinese textbooks ∞ has no sign.
    unsigned = re.search("[\u4e00-\u9fff]", shown.task.text) and not is_number
    sure = result.firm and not unsigned and (is_number or infinite or (none and not left.is_infinite))
    return finding.verdict("contradicted") if sure else finding.verdict(*_INCOMPARABLE)


def _in_a_base(result: Expr, answer: str, shown: Shown) -> Verdict:
    """A numeral with no subscript is in the base that the question asks for."""
    asked = shown.task.form.base or (10 if shown.task.form.name == "decimal" else None)
    numeral = re.fullmatch(r"([0-9A-Za-z]+)(?: ?_ ?\{? ?([0-9]+) ?\}?)?", answer)
    # A negative number may be written as a complement.
    if not numeral or (number := whole(result)) < 0 or (numeral[2] and asked not in (None, int(numeral[2]))):
        raise Unclear("Python could not read the answer as a numeral in that base.", "no_answer")
    base = int(numeral[2] or asked or 10)
    digits = "".join("0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[it] for it in sp.ntheory.digits(number, base)[1:])
    finding = shown.value(rf"= \mathrm{{{digits}}}_{{{base}}}", digits + f"_{base}" * (base != 10), answer)
    if from_base(numeral[1], "", base) == number:
        return finding.verdict("confirmed")
    return finding.verdict("contradicted") if asked or numeral[2] else finding.verdict(*_INCOMPARABLE)
