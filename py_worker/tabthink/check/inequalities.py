"""Checks the solution set of inequalities in one unknown.

Truth can change only where a side or a guard is zero. So two sets are equal if they agree at each such
point and at one point of each gap between them.
"""

import re
from itertools import pairwise

import sympy as sp
from sympy import Expr

from tabthink.check.compare import defined, is_real, is_zero, show
from tabthink.check.final import special
from tabthink.check.formula import Reader
from tabthink.check.notation import split_outside
from tabthink.check.relations import CIRCULAR, Problem, Relation, read_relations, zeros
from tabthink.check.task import Task
from tabthink.check.verdict import Unclear, Verdict

Pieces = list[list[Relation]]  # a union of intersections


def check_inequality(task: Task, problem: Problem, text: str, reader: Reader) -> Verdict:
    """The verdict on `text` as the solution set of `problem`."""
    unknown = problem.unknowns[0]
    sides = [it.difference for it in problem.conditions] + [guard for guard, _ in problem.guards]
    rounded = task.places is not None or task.figures is not None
    if (
        len(problem.unknowns) > 1
        or rounded
        or task.domain & {"integer", "complex"}
        or any(it.has(*CIRCULAR, sp.I, sp.asin, sp.acos) for it in sides)
    ):
        raise Unclear(
            "Python checks inequalities in one real unknown, without trigonometry.", "not_understood"
        )
    edges = _distinct(
        [root for side in sides if not side.is_number for root in zeros(side, unknown, problem.guards)]
    )
    alternatives = _read_set(text, reader, unknown)
    stated = [
        it.right if it.left == unknown else it.left
        for group in alternatives
        for piece in group
        for it in piece
    ]
    strangers = [end for end in stated if not any(is_zero(end - edge) for edge in edges)]
    if "." in text and any(abs(end - edge) < 0.05 for end in strangers for edge in edges):
        raise Unclear("The ends of the answer may be rounded.")
    probes = _probes(_distinct(edges + stated))
    claimed = [False] * len(probes)
    for group in alternatives:
        rows = [[all(it.true_at({unknown: at}) for it in piece) for piece in group] for at in probes]
        # People write "x < 1 and x > 2" for a union; it is one if nothing could satisfy both.
        combine = all if any(map(all, rows)) else any
        claimed = [before or combine(row) for before, row in zip(claimed, rows, strict=True)]
    truth = [
        defined(problem.guards, {unknown: at}) and all(it.true_at({unknown: at}) for it in problem.conditions)
        for at in probes
    ]
    found = f"Python finds the solution set {_show_set(probes, truth)}."
    params = {"solutions": f"{unknown} ∈ {_show_set(probes, truth)}"}
    extra = [n for n in range(len(probes)) if claimed[n] and not truth[n]]
    missed = [n for n in range(len(probes)) if truth[n] and not claimed[n]]
    if (
        extra
        and not any(truth)
        and (re.search(r"\band\b|且", text) or min(len(problem.conditions), len(stated)) > 1)
    ):
        raise Unclear(f"{found} The answer may be a way to say so, or solve each inequality alone.")
    if extra:
        return Verdict(
            "contradicted",
            f"The answer includes {unknown} = {show(probes[extra[0]])}, which is not a solution. {found}",
            "solutions",
            params | {"extra": f"{unknown} = {show(probes[extra[0]])}"},
        )
    if missed:
        # Whole pieces left out make an answer incomplete; a wrong end makes it wrong.
        touching = any(claimed[max(n - 1, 0)] or claimed[min(n + 1, len(probes) - 1)] for n in missed)
        left_out = (
            f"The answer leaves out {unknown} = {show(probes[missed[0]])}, which is a solution. {found}"
        )
        params["missing"] = f"{unknown} = {show(probes[missed[0]])}"
        return Verdict(
            "contradicted" if touching or not any(claimed) else "incomplete", left_out, "solutions", params
        )
    return Verdict("confirmed", f"{found} The answer is the same set.", "solutions", params)


def _read_set(text: str, reader: Reader, unknown: Expr) -> list[Pieces]:
    """The alternatives of the answer, each a list of the pieces that "and" or a comma joins."""
    if words := special(text):
        if words == "undefined":
            raise Unclear("Python could not read the answer as a set.")
        return [[[]]] if words == "all" else []
    text = re.sub(r"⦃ ?[a-z] ?(?:∈ ?R ?)?[|:](.*)⦄", r"\1", text)
    alternatives = []
    for alternative in split_outside(text, r"\b(?:or|U)\b|∪|或者?"):
        pieces = [
            read_relations(it, reader, unknown) for it in split_outside(alternative, r"[,;且和]|\band\b")
        ]
        for it in (relation for piece in pieces for relation in piece):
            end = it.right if it.left == unknown else it.left
            if unknown not in (it.left, it.right) or not (end.is_number and is_real(end)):
                raise Unclear("The answer does not have the unknown on its own.")
        alternatives.append(pieces)
    return alternatives


def _distinct(numbers: list[Expr]) -> list[Expr]:
    ordered = sorted(filter(is_real, numbers), key=lambda number: sp.re(number.evalf(50)))
    return ordered[:1] + [b for a, b in pairwise(ordered) if not is_zero(a - b)]


def _probes(edges: list[Expr]) -> list[Expr]:
    """A point of each gap, at the even places, and the edges between them."""
    if not edges:
        return [sp.S.Zero]
    probes = [sp.floor(edges[0]) - 1]
    for a, b in pairwise(edges):
        whole = sp.floor(a) + 1
        probes += [a, whole if whole < b else (a + b) / 2]
    return [*probes, edges[-1], sp.ceiling(edges[-1]) + 1]


def _show_set(probes: list[Expr], truth: list[bool]) -> str:
    ends = ["-∞", *(show(at.evalf(8) if at.has(sp.Float) else at) for at in probes), "∞"]
    pieces = []
    for run in re.finditer("1+", "".join(str(int(it)) for it in truth)):
        first, last = run.start(), run.end() - 1
        low = f"[{ends[first + 1]}" if first % 2 else f"({ends[first]}"
        high = f"{ends[last + 1]}]" if last % 2 else f"{ends[last + 2]})"
        pieces.append(f"{{{ends[first + 1]}}}" if first == last and first % 2 else f"{low}, {high}")
    return " ∪ ".join(pieces) or "∅"
