"""Checks a reply's final answer against its question. Importing this loads SymPy."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace

import sympy as sp

from tabthink.check.calculus import check_derivative, check_integral, check_limit
from tabthink.check.equations import check_equations
from tabthink.check.expressions import check_expression
from tabthink.check.final import Final, find_final
from tabthink.check.formula import Reader
from tabthink.check.inequalities import check_inequality
from tabthink.check.notation import join_thousands, same_text, split_outside
from tabthink.check.query.judge import check_query
from tabthink.check.question import read_query, read_question
from tabthink.check.readings import other_readings
from tabthink.check.relations import read_problem
from tabthink.check.task import Task
from tabthink.check.verdict import Unclear, Verdict

_Check = Callable[[Task, str, Reader], Verdict]
_CHECKS: dict[str, _Check] = {
    "derivative": check_derivative,
    "integral": check_integral,
    "limit": check_limit,
    "query": check_query,
}
_READ_AS = {"as ln": "log = ln", "as base 10": "log = log₁₀", "as degrees": "sin x = sin x°"}
# A side of an equality that names the answer and does not state it.
_NAME = re.compile(r"[A-Za-z]'* ?(?:\([^()]*\))?|(?:∫|lim|d\S* ?/ ?d|\\frac\{d).*|原式")


def check_answer(question: str, answer: str) -> Verdict:
    """The verdict on the final answer in the reply text `answer`. Never raises.

    Oversized input is refused at once, but SymPy can still take very long: run this where it can be killed.
    """
    try:
        task = read_question(question)
        final = find_final(answer, task)
        verdict = _decide(task, final)
        # The words fit a template, but the formulas need more than it has.
        if verdict.code == "not_understood" and task.kind != "query" and (query := read_query(question)):
            task, final = query, find_final(answer, query)
            verdict = _decide(task, final)
        if verdict.verdict in ("contradicted", "incomplete"):
            _doubt(verdict, task, final)
    except Unclear as unclear:
        return unclear.verdict
    except Exception as error:  # SymPy signals what it cannot do with many types of error
        return Verdict("unchecked", f"Python could not finish the check ({type(error).__name__}).", "failed")
    return verdict


def _decide(task: Task, final: Final) -> Verdict:
    return _best([_noted(_judge(task, final, reader), note) for reader, note in _conventions(task, final)])


def _doubt(verdict: Verdict, task: Task, final: Final) -> None:
    """Raises Unclear if the fault may lie in how the question or the reply was read."""
    # Several boxes for one expression may be its factors or its parts.
    several = task.kind != "solve" and len(final.claims) > 1
    if not final.firm or several or (verdict.verdict == "incomplete" and final.values_beside):
        raise Unclear("It is not clear which part of the reply is its final answer.", "no_answer")
    # "x = 2" may say where a maximum is, and not what it is.
    extreme = any(it.label in ("maximum", "minimum") for tree in task.trees for it in tree.walk())
    if task.grouped or (extreme and "=" in final.claims[0]):
        raise Unclear("The question or the answer can be read in two ways.", "ambiguous")
    kinder = {"confirmed", "incomplete"} - {verdict.verdict}
    if any(_decide(*reading).verdict in kinder for reading in other_readings(task, final)):
        raise Unclear(
            "The notation can be read in two ways, and the answer is right for one of them.", "ambiguous"
        )


def _conventions(task: Task, final: Final) -> Iterator[tuple[Reader, str]]:
    """A reader for each thing that a bare log, or an angle with no unit, could mean."""
    bases = [(sp.E, "")]
    if re.search(r"log(?! ?_)", " ".join([task.body, *final.claims])):
        bases = [(sp.E, " Here log is read as ln."), (sp.Integer(10), " Here log is read as base 10.")]
    angles = [(False, "")]
    asked = task.body + task.given
    unitless = re.search("sin|cos|tan|cot|sec|csc", asked) and not re.search("[π°]", asked)
    if unitless and task.kind in ("value", "simplify", "query"):
        angles.append((True, " Here angles are read as degrees."))
    for base, base_note in bases:
        for degrees, angle_note in angles:
            yield Reader(base, degrees), base_note + angle_note


def _noted(verdict: Verdict, note: str) -> Verdict:
    # The symbols of the note are all that another language needs of it.
    read_as = [sign for words, sign in _READ_AS.items() if words in note]
    params = {**verdict.params, "convention": ", ".join(read_as)} if read_as else verdict.params
    return replace(verdict, detail=verdict.detail + note, params=params)


def _best(readings: list[Verdict]) -> Verdict:
    """The answer gets the benefit of the doubt: it is contradicted only if every reading says so."""
    order = ["confirmed", "unchecked", "incomplete", "contradicted"]
    return min(readings, key=lambda reading: order.index(reading.verdict))


def _attempt(check: _Check, task: Task, claim: str, reader: Reader) -> Verdict:
    try:
        return check(task, claim, reader.fresh())
    except Unclear as unclear:
        return unclear.verdict


def _judge(task: Task, final: Final, reader: Reader) -> Verdict:
    if task.kind == "solve":
        text = ", ".join(final.claims)
        # 1,200 is one solution or two.
        readings = dict.fromkeys(
            [join_thousands(text), re.sub(r"[0-9]+(?:,0[0-9]{2})+", lambda it: join_thousands(it[0]), text)]
        )
        verdicts = [_attempt(_check_solutions, task, reading, reader) for reading in readings]
        first = verdicts[0].verdict
        return (
            verdicts[0]
            if first == "contradicted" and verdicts[-1].verdict == "incomplete"
            else _best(verdicts)
        )
    if (
        task.kind == "query"
        and len(split_outside(listed := join_thousands(", ".join(final.claims)), r"[,;]|\b(?:and|or)\b")) > 1
    ):
        return _attempt(check_query, task, listed, reader)
    check = _CHECKS.get(task.kind, check_expression)
    verdicts = [
        _attempt(check, task, side, reader) for claim in final.claims for side in _values(claim, task)
    ]
    outcomes = {verdict.verdict for verdict in verdicts}
    if len(outcomes) == 1 or outcomes == {"confirmed", "incomplete"}:
        return _best(verdicts[::-1])
    return Verdict(
        "unchecked",
        "The reply gives several answers, and Python cannot tell which one is meant.",
        "no_answer",
    )


def _values(claim: str, task: Task) -> list[str]:
    """The sides of `claim` that state the answer, as 1/3 and 0.333 do in "y = 1/3 ≈ 0.333"."""
    claim = re.sub(r"(?:, ?| for | where )[a-z] ?≠ ?[-±0-9, ]+$", "", claim)  # x - 3, x ≠ -3
    sides = split_outside(join_thousands(claim), "[=≈]")
    if len(sides) > 1 and (_NAME.fullmatch(sides[0]) or same_text(sides[0], task.body)):
        return sides[1:]
    return sides


def _check_solutions(task: Task, text: str, reader: Reader) -> Verdict:
    problem = read_problem(task, reader)
    check = check_equations if problem.equations else check_inequality
    return check(task, problem, text, reader.fresh())
