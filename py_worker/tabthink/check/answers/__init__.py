"""Checks a reply's final answer against its question. Importing this loads SymPy.

Each reading of the question is worked out to a result, and the answer is compared with that as its type requires.
There is a verdict only if all the likely readings give the same one.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import product
from typing import Any

from tabthink.check.answers.formula import compare_antiderivative, compare_formula
from tabthink.check.answers.lists import compare_ordered, compare_primes
from tabthink.check.answers.number import compare_limit, compare_number
from tabthink.check.answers.region import compare_region
from tabthink.check.answers.solutions import compare_solutions
from tabthink.check.answers.worked import Shown
from tabthink.check.maths import results
from tabthink.check.maths.asking import results_of
from tabthink.check.notation.bracketing import DOTTED_THOUSANDS, remote_readings
from tabthink.check.notation.spelling import WORD, join_thousands, letters_of, same_text, split_outside
from tabthink.check.question import read_question, readings
from tabthink.check.question.readings import BARE_LOG, Reading
from tabthink.check.question.task import Task
from tabthink.check.reply.final import Final, find_final
from tabthink.check.verdict import FAULTS, Unclear, Verdict

_Worked = tuple[Reading, results.Result]
_COMPARISONS: dict[type, Callable[[Any, str, Shown], Verdict]] = {
    results.Number: compare_number,
    results.Limit: compare_limit,
    results.Formula: compare_formula,
    results.Antiderivative: compare_antiderivative,
    results.Ordered: compare_ordered,
    results.Primes: compare_primes,
    results.Solutions: compare_solutions,
    results.Region: compare_region,
}
#: The types whose answer may have several parts, in one box or in several.
_LISTS = (results.Ordered, results.Primes, results.Solutions, results.Region)
#: A side of an equality that names the answer and does not state it.
_NAME = re.compile(r"[A-Za-z]'+ ?(?:\([^()]*\))?|[A-Za-z] ?\([^()]*\)|(?:∫|lim|d\S* ?/ ?d|\\frac\{d).*|原式")
#: The notes of a verdict on an answer whose value is right.
_EQUAL = ("form", "unsimplified", "unfactored", "unfinished", "misrounded")


def check_answer(question: str, answer: str) -> Verdict:
    """The verdict on the final answer in the reply text `answer`. Never raises.

    Oversized input is refused at once, but SymPy can still take very long: run this where it can be killed.
    """
    try:
        task = read_question(question)
        return _decide(task, find_final(answer, task))
    except Unclear as unclear:
        return unclear.verdict
    except Exception as error:  # SymPy signals what it cannot do with many types of error
        return Verdict("unchecked", f"Python could not finish the check ({type(error).__name__}).", "failed")


def _decide(task: Task, final: Final) -> Verdict:
    worked = [(reading, result) for reading in readings.likely(task) for result in _results(reading)]
    if not worked:
        raise Unclear("Python could not work out what the question asks.", "not_understood")
    verdicts = [_compare(task, reading, result, final.claims) for reading, result in worked]
    verdict = verdicts[0]
    if any(other.verdict != verdict.verdict for other in verdicts):
        raise Unclear("The question can be read in two ways, which give different verdicts.", "ambiguous")
    if verdict.verdict not in FAULTS:
        return verdict
    # Several boxes for one value may be its parts, and a value outside the box may be the missing one.
    several = len(final.claims) > 1 and not isinstance(worked[0][1], _LISTS)
    if not final.firm or several or (verdict.verdict == "incomplete" and final.values_beside):
        raise Unclear("It is not clear which part of the reply is its final answer.", "no_answer")
    for other in _remote_verdicts(task, worked[0], final.claims):
        if other.verdict == "confirmed" or (verdict.verdict == "contradicted" and _is_near(other)):
            raise Unclear("The answer fits another way to read the notation.", "ambiguous")
    return verdict


def _results(reading: Reading) -> list[results.Result]:
    try:
        return results_of(reading.tree)
    except Unclear as unclear:
        if reading.usual or unclear.verdict.code != "not_understood":
            raise
        return []


def _remote_verdicts(task: Task, usual: _Worked, claims: tuple[str, ...]) -> Iterator[Verdict]:
    """The verdicts if the question, or else the answer, has a slip in its notation."""
    spellings = {claims, tuple(re.sub(*DOTTED_THOUSANDS, claim) for claim in claims)}
    for reading, spelling in product(dict.fromkeys(readings.remote(task)), spellings):
        if reading.tree != usual[0].tree:
            with suppress(Exception):  # Most of these make no sense, in one way or another.
                yield from [_compare(task, reading, result, spelling) for result in results_of(reading.tree)]
    answer = ", ".join(claims)
    others = [*remote_readings(answer), re.sub(BARE_LOG, "log_{10}", answer)]
    for other in dict.fromkeys(others):
        if other != answer:
            with suppress(Exception):
                yield _compare(task, *usual, (other,))


def _is_near(verdict: Verdict) -> bool:
    return verdict.verdict == "incomplete" or verdict.params.get("note") in (*_EQUAL, "estimate", "constant")


def _compare(task: Task, reading: Reading, result: results.Result, claims: tuple[str, ...]) -> Verdict:
    shown = Shown(task, reading.tree)

    def compared(text: str) -> Verdict:
        try:
            return _COMPARISONS[type(result)](result, re.sub(BARE_LOG, reading.log, text), shown)
        except Unclear as unclear:
            return unclear.verdict

    if isinstance(result, _LISTS):
        # In a list, 1,200 is one member or two. The answer gets the kinder reading.
        text = ", ".join(claims)
        split = re.sub(r"[0-9]+(?:,0[0-9]{2})+", lambda it: join_thousands(it[0]), text)
        verdicts = [*map(compared, dict.fromkeys([join_thousands(text), split]))]
        if verdicts[0].verdict == "contradicted" and verdicts[-1].verdict == "incomplete":
            return verdicts[0]
        return min(verdicts, key=lambda it: ["confirmed", "unchecked", *FAULTS[::-1]].index(it.verdict))
    verdicts = [compared(side) for claim in claims for side in _sides(claim, task)]
    confirmed = [it for it in verdicts if it.verdict == "confirmed"]
    # In "√50 = 5√2" the first side is only a step.
    if confirmed and all(it.verdict == "confirmed" or it.params.get("note") in _EQUAL for it in verdicts):
        return confirmed[0]
    if len({it.verdict for it in verdicts}) == 1:
        return verdicts[-1]
    unsure = "The reply gives several answers, and Python cannot tell which one is meant."
    return Verdict("unchecked", unsure, "no_answer", worked=verdicts[-1].worked)


def _sides(claim: str, task: Task) -> list[str]:
    """The sides of `claim` that state the answer, as 1/3 and 0.333 do in "y = 1/3 ≈ 0.333"."""
    claim = re.sub(r"(?:, ?| for | where )[a-z] ?≠ ?[-±0-9, ]+$", "", claim)  # x - 3, x ≠ -3
    first, *rest = split_outside(join_thousands(claim), "[=≈]")
    # "x = 2" says where a maximum is, and not what it is.
    letter = re.fullmatch("[A-Za-zθ]", first) and first not in letters_of(" ".join(task.formulas))
    asked = any(same_text(first, it.replace(WORD, "")) for it in task.formulas)
    word = first.isalpha() and len(first) > 2 and first.lower() in task.text.lower()
    return rest if rest and (letter or asked or word or _NAME.fullmatch(first)) else [first, *rest]
