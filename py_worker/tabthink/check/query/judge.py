"""The verdict on an answer to a query. Every reading of the words must come to the same result."""

import re
from dataclasses import replace

import sympy as sp
from sympy import Expr

from tabthink.check.compare import counterexample, show, show_number
from tabthink.check.formula import Reader
from tabthink.check.notation import split_outside
from tabthink.check.query.calculator import IN_A_BASE, Calculator, from_base
from tabthink.check.query.meaning import Meaning
from tabthink.check.query.parser import Phrase
from tabthink.check.query.values import Misfit, distinct, whole
from tabthink.check.rounding import Fit, fit, judge_number
from tabthink.check.task import Task
from tabthink.check.verdict import Unclear, Verdict

_MAX_READINGS = 64
_SUBJECT = "the result"


def check_query(task: Task, claim: str, reader: Reader) -> Verdict:
    """The verdict on `claim`, which may list several values."""
    results, moduli = _results(task, reader)
    answers = Calculator(reader.log_base, reader.degrees)
    claim = re.sub(r"(?<=[0-9]) (?:square )?units$", "", claim)
    if re.search(r"[!+*^(]|binom|mod|Σ|⌊|⌈", claim) and "".join(claim.split()) in "".join(task.body.split()):
        raise Unclear("The answer only repeats the question.")
    if len(results) != 1:
        return _several(results, claim, answers, task)
    [result] = results
    if task.base or re.search(IN_A_BASE, task.body + " " + claim):
        return _in_a_base(result, claim, task)
    claimed = answers.read(claim)
    params = {"subject": "", "value": _shown(result), "answer": _shown(claimed)}
    found = f"Python finds that {_SUBJECT} is {params['value']}"
    if isinstance(result, sp.MatrixBase) or isinstance(claimed, sp.MatrixBase):
        if getattr(result, "shape", ()) != getattr(claimed, "shape", ()) or (result - claimed).free_symbols:
            raise Unclear(f"{found}, and the answer has another shape.", "no_answer")
        if {fit(a, b, "", task) for a, b in zip(result, claimed, strict=True)} == {Fit.EXACT}:
            return Verdict("confirmed", f"{found}.", "value", params)
        if "." in claim or task.places is not None or task.figures is not None:
            raise Unclear(f"{found}. The answer may be rounded.", "value", **params, note="estimate")
        return Verdict("contradicted", f"{found}, not {params['answer']}.", "value", params)
    if not (result.is_number and claimed.is_number):
        # A letter that is left may have a value that the question does not state.
        if claimed.free_symbols != result.free_symbols or counterexample(result, claimed, answers.guards):
            raise Unclear(f"{found}, but the question may mean something else.")
        return Verdict("confirmed", f"{found}, which equals the answer.", "value", params)
    verdict = judge_number(_SUBJECT, result, claimed, claim, task)
    if verdict.verdict == "contradicted" and any(((claimed - result) / it).is_Integer for it in moduli):
        raise Unclear(f"{found}, to which the answer is congruent.")
    labels = {phrase.label for tree in task.trees for phrase in tree.walk()}
    # The power, or the prime factors, may be named as 2^3, and the imaginary part as 4i.
    if (
        verdict.verdict == "contradicted"
        and labels & {"exponent", "prime_factors", "imaginary_part"}
        and re.search(r"[i^*]", claim)
    ):
        raise Unclear(f"{found}, which the answer may say in another way.")
    if verdict.verdict == "contradicted" and "powers" in labels:
        raise Unclear(f"{found}, and the answer may be its exponent.", "ambiguous")
    return replace(verdict, params={**verdict.params, "subject": ""})


def _results(task: Task, reader: Reader) -> tuple[list[Expr], list[int]]:
    """The values asked for, and the moduli that were used on the way."""
    readings: list[tuple[Phrase, dict[str, bool]]] = [(tree, {}) for tree in task.trees]
    results, moduli = [], []
    for tree, choices in readings:
        if len(readings) > _MAX_READINGS:
            raise Unclear("The question can be read in too many ways.", "ambiguous")

        def convention(name: str, tree: Phrase = tree, choices: dict[str, bool] = choices) -> bool:
            """Takes one side, and leaves the other for a later reading."""
            if name not in choices:
                readings.append((tree, choices | {name: True}))
            return choices.setdefault(name, False)

        calculator = Calculator(reader.log_base, reader.degrees)
        try:
            results.append(Meaning(calculator, convention).answer(tree))
        except Misfit:
            continue
        moduli += calculator.moduli
    if not results or not results[0] or any(it.has(sp.zoo, sp.nan, sp.oo) for it in results[0]):
        raise Unclear("Python could not work out what the question asks.", "not_understood")
    if any(len(it) != len(results[0]) or len(distinct(it + results[0])) > len(it) for it in results):
        raise Unclear("The question can be read in two ways, which give different results.", "ambiguous")
    return results[0], moduli


def _shown(value: Expr) -> str:
    if not isinstance(value, sp.MatrixBase):
        return show_number(value)
    rows = [", ".join(map(show, row)) for row in value.tolist()]
    return f"({', '.join(rows)})" if value.cols == 1 else f"[{'; '.join(rows)}]"


def _several(results: list[Expr], claim: str, answers: Calculator, task: Task) -> Verdict:
    items = [
        re.sub(r"^[a-z] ?= ?", "", it) for it in split_outside(claim.strip("⦃⦄"), r"[,;]|\b(?:and|or)\b")
    ]
    texts = [it.replace("±", sign) for it in items for sign in ("+-" if "±" in it else "+")]
    listed = ", ".join(map(show, results))
    if task.base or not all(it.is_number for it in [*results, *map(answers.read, texts)]):
        raise Unclear("Python could not read the answer as a list of numbers.", "no_answer")
    fits = [[fit(result, answers.read(text), text, task) for result in results] for text in texts]
    found = f"Python finds the values {listed}."
    for text, row in zip(texts, fits, strict=True):
        # The negative divisors are divisors too.
        if set(row) == {Fit.WRONG} and len(texts) > 1 and -answers.read(text) not in results:
            return Verdict(
                "contradicted",
                f"{found} {text} is not one.",
                "solutions",
                {"solutions": listed, "extra": text},
            )
    if not all({Fit.EXACT, Fit.ROUNDED} & set(line) for line in [*fits, *zip(*fits, strict=True)]):
        raise Unclear(
            f"{found} It is not clear that the question asks for all of them.", "solutions", solutions=listed
        )
    return Verdict("confirmed", f"{found} The answer agrees.", "solutions", {"solutions": listed})


def _in_a_base(result: Expr, claim: str, task: Task) -> Verdict:
    """A numeral with no subscript is in the base that the question asks for."""
    numeral = re.fullmatch(r"(-?)([0-9A-Za-z]+)(?: ?_ ?\{?([0-9]+)\}?)?", claim)
    if not numeral or (numeral[3] and task.base not in (None, int(numeral[3]))):
        raise Unclear("Python could not read the answer as a numeral in that base.", "no_answer")
    base, number = int(numeral[3] or task.base or 10), whole(result)
    claimed = from_base(numeral[2], "", base) * (-1 if numeral[1] else 1)
    digits = "".join(
        "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[it] for it in sp.ntheory.digits(abs(number), base)[1:]
    )
    params = {
        "subject": "",
        "value": "-" * (number < 0) + digits + f"_{base}" * (base != 10),
        "answer": claim,
    }
    found = f"Python finds that {_SUBJECT} is {params['value']}"
    if claimed == number:
        return Verdict("confirmed", f"{found}.", "value", params)
    if not (task.base or numeral[3]) or number < 0:  # a minus may be written as a complement
        raise Unclear(f"{found}. It is not clear which base the answer is to be in.", "ambiguous")
    return Verdict("contradicted", f"{found}, not {claim}.", "value", params)
