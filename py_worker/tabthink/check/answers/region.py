"""Compares an answer with a set of real numbers, such as the solutions of an inequality.

Membership can change only at the edges of either set. So two sets are equal if they agree at each edge, and at one
point of each gap between the edges.
"""

import re
from collections.abc import Callable
from itertools import pairwise

import sympy as sp
from sympy import Expr

from tabthink.check.answers.worked import Finding, Shown, latex
from tabthink.check.maths.compare import is_real, is_zero, show
from tabthink.check.maths.formula import Reader
from tabthink.check.maths.relations import Relation, read_relations
from tabthink.check.maths.results import Region
from tabthink.check.notation.spelling import RELATION, same_text, split_outside
from tabthink.check.reply.final import special
from tabthink.check.verdict import Unclear, Verdict

#: Pieces that "and" or a comma joins. Each is a chain of relations, such as 1 < x < 2.
Pieces = list[list[Relation]]
_AND = r"[,;且和]|\band\b"


def compare_region(result: Region, answer: str, shown: Shown) -> Verdict:
    letter, form = result.letter, shown.task.form
    if form.name not in ("", "interval") or form.rounded or form.base:
        raise Unclear("The question has a condition that Python does not check.", "not_understood")
    alternatives = _read_set(answer, Reader(), letter)
    relations = [it for group in alternatives for piece in group for it in piece]
    if len(alternatives) > 1 and all(it.sign == "≠" for it in relations):
        raise Unclear("It is not clear whether “or” means “nor”.", "ambiguous")
    stated = [it.right if it.left == letter else it.left for it in relations]
    strangers = [end for end in stated if not any(is_zero(end - edge) for edge in result.edges)]
    if "." in answer and any(abs(end - edge) < 0.05 for end in strangers for edge in result.edges):
        raise Unclear("The ends of the answer may be rounded.")
    probes = _probes(_distinct(result.edges + stated))
    claimed = [False] * len(probes)
    for group in alternatives:
        rows = [[all(it.true_at({letter: at}) for it in piece) for piece in group] for at in probes]
        # People write "x < 1 and x > 2" for a union. It is one if nothing could satisfy both.
        combine = all if any(map(all, rows)) else any
        claimed = [before or combine(row) for before, row in zip(claimed, rows, strict=True)]
    truth = [at in result.numbers for at in probes]
    plain = _written(probes, truth, show)
    tex = _written(probes, truth, latex).replace("⦃", r"\{").replace("⦄", r"\}")
    plain = plain.replace("⦃", "{").replace("⦄", "}")
    sentence, params = f"Python finds the solution set {plain}", {"solutions": f"{letter} ∈ {plain}"}
    finding = Finding(shown.members(f"{latex(letter)} ∈ {tex}"), sentence, "solutions", params)
    wrong = [n for n in range(len(probes)) if truth[n] != claimed[n]]
    at = next((n for n in wrong if claimed[n]), min(wrong, default=0))
    point = f"{letter} = {show(probes[at])}"
    # "x > 3 and x < 1" may be a way to say that there is no solution, or solve each inequality alone.
    repeats = any(same_text(answer, it) for it in shown.task.formulas)
    if repeats or (wrong and not any(truth) and len(stated) > 1):
        return finding.verdict("unchecked", "incomparable")
    if wrong and claimed[at]:
        return finding.verdict("contradicted", reason=f"The answer wrongly includes {point}.", extra=point)
    if wrong:
        # Whole pieces left out make an answer incomplete. A wrong end makes it wrong.
        touching = any(any(claimed[max(n - 1, 0) : n + 2]) for n in wrong) or not any(claimed)
        reason = f"The answer leaves out {point}, which is a solution."
        return finding.verdict("contradicted" if touching else "incomplete", reason=reason, missing=point)
    in_form = not form.name or special(answer) or not re.search(RELATION, answer)
    return finding.verdict("confirmed") if in_form else finding.verdict("incomplete", "form")


def _read_set(text: str, reader: Reader, unknown: Expr) -> list[Pieces]:
    """The alternatives of the answer, each a list of the pieces that "and" or a comma joins."""
    if words := special(text):
        if words == "undefined":
            raise Unclear("Python could not read the answer as a set.")
        return [[[]]] if words == "all" else []
    text = re.sub(r"⦃ ?[a-z] ?(?:∈ ?R ?)?[|:](.*)⦄", r"\1", text)
    alternatives = []
    for alternative in split_outside(text, r"\b(?:or|U)\b|∪|或者?"):
        pieces = [read_relations(it, reader, unknown) for it in split_outside(alternative, _AND)]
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


def _written(probes: list[Expr], truth: list[bool], number: Callable[[Expr], str]) -> str:
    """The set as a union of intervals."""
    ends = ["-∞", *map(number, probes), "∞"]
    pieces = []
    for run in re.finditer("1+", "".join(str(int(it)) for it in truth)):
        first, last = run.start(), run.end() - 1
        low = f"[{ends[first + 1]}" if first % 2 else f"({ends[first]}"
        high = f"{ends[last + 1]}]" if last % 2 else f"{ends[last + 2]})"
        pieces.append(f"⦃{ends[first + 1]}⦄" if first == last and first % 2 else f"{low}, {high}")
    return " ∪ ".join(pieces) or "∅"
