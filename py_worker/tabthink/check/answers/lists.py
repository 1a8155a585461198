"""Compares an answer with a result in which order or repeats count: a point, a matrix, coefficients, prime factors."""

import math
import re
from collections import Counter

from tabthink.check.answers.number import match_number
from tabthink.check.answers.worked import Finding, Shown, latex
from tabthink.check.answers.written import Written
from tabthink.check.maths.compare import show
from tabthink.check.maths.results import Number, Ordered, Primes
from tabthink.check.notation.spelling import SEPARATOR, split_outside
from tabthink.check.notation.typeset import as_typed, typeset
from tabthink.check.verdict import Verdict


def compare_ordered(result: Ordered, answer: str, shown: Shown) -> Verdict:
    matrix = result.matrix
    entries = [", ".join(map(show, row)) for row in matrix.tolist()]
    if matrix.cols == 1:
        tex, plain = rf"\left({', '.join(map(latex, matrix))}\right)", f"({', '.join(entries)})"
    else:
        tex, plain = latex(matrix), f"[{'; '.join(entries)}]"
    finding = shown.value(f"= {tex}", plain, as_typed(typeset(answer)))
    labels = "abcde"[: matrix.rows] if result.coefficients else "xyz"[: matrix.rows]
    written, labelled = _entries(answer, labels, matrix.cols)
    if len(written) != len(matrix) or not all(it.is_number for it in matrix):
        return finding.verdict("unchecked", "incomparable")
    pairs = zip(map(Number, matrix), map(Written.of, written), strict=True)
    outcomes = {match_number(*pair, shown.task).outcome for pair in pairs}
    if outcomes == {"confirmed"}:
        return finding.verdict("confirmed")
    # Coefficients with no labels may be listed from either end, and with or without the constant.
    if "contradicted" in outcomes and (labelled or not result.coefficients):
        return finding.verdict("contradicted")
    return finding.verdict("unchecked", "incomparable")


def _entries(answer: str, labels: str, columns: int) -> tuple[list[str], bool]:
    """The entries of the answer row by row, and whether labels gave their order. Empty if it has another shape."""
    answer = re.sub(r"^(?:[A-Z](?:\^\S+)?|\([a-z, ]+\)) ?= ?|^[A-Z](?=\()", "", answer)
    if matrix := re.fullmatch(r"\\matrix\((.*)\)", answer):
        rows = [split_outside(row[1:-1], ",") for row in split_outside(matrix[1], ",")]
        return [it for row in rows for it in row] if {len(row) for row in rows} == {columns} else [], False
    items = split_outside(answer, SEPARATOR)
    if len(items) == 1 and re.fullmatch(r"\(.*\)", answer):
        items = split_outside(answer[1:-1], ",")
    named = {
        label.strip(): value.strip() for label, sign, value in (it.partition("=") for it in items) if sign
    }
    if columns > 1 or (named and (set(named) != set(labels) or len(named) != len(items))):
        return [], False
    return ([named[label] for label in labels], True) if named else (items, False)


def compare_primes(result: Primes, answer: str, shown: Shown) -> Verdict:
    powers, number = Counter(result.factors), math.prod(result.factors)
    tex = r" \times ".join(f"{prime}^{{{n}}}".removesuffix("^{1}") for prime, n in powers.items()) or "1"
    params = {"subject": str(number), "value": as_typed(tex), "answer": as_typed(typeset(answer))}
    finding = Finding(f"{number} = {tex}", f"Python finds that {number} is {as_typed(tex)}", "value", params)
    items = split_outside(re.sub(rf"^{number} ?=|[⦃⦄]", "", answer), SEPARATOR)
    terms = (term for item in items for term in split_outside(item, "[*xX]"))
    read = [re.fullmatch(r"([0-9]{1,30})(?: ?\^ ?\{?([0-9]{1,2})\}?)?", term) for term in terms]
    factors = sorted(int(it[1]) for it in read if it for _ in range(int(it[2] or 1)))
    right, listed = factors == result.factors, len(items) > 1
    if all(read) and right and (result.wanted == "list" or not listed):
        return finding.verdict("confirmed")
    # A list may name each prime once, and "Factor 12" may ask for all its factors.
    once = factors == list(powers) and (listed or len(read) == 1)
    if not all(read) or right or once or result.wanted == "any":
        return finding.verdict("unchecked", "incomparable")
    composite = not listed and math.prod(factors) == number
    return finding.verdict("incomplete", "unfactored") if composite else finding.verdict("contradicted")
