"""Checks the value of an expression, and its simplified, factored and expanded forms."""

import re

import sympy as sp
from sympy import Expr

from tabthink.check.compare import Guards, counterexample, show
from tabthink.check.formula import Reader
from tabthink.check.grammar import Node, branches, parse, tokens
from tabthink.check.notation import same_text, split_outside
from tabthink.check.rounding import judge_number
from tabthink.check.task import Task
from tabthink.check.verdict import Unclear, Verdict


def given_values(task: Task, reader: Reader) -> dict[str, Expr]:
    """The numbers that the question gives to letters."""
    values = {}
    for part in split_outside(task.given, "[,;]"):
        name, _, text = (side.strip() for side in part.partition("="))
        if (
            name in values
            or not re.fullmatch("[A-Za-zθ]", name)
            or not (value := reader.read(text)).is_number
        ):
            raise Unclear("The question has a condition that Python does not check.", "not_understood")
        values[name] = value
    return values


def difference(expected: Expr, claimed: Expr, text: str, guards: Guards, known: set[Expr]) -> str | None:
    """`counterexample`, but Unclear if the answer has letters of its own or may have rounded coefficients."""
    if strangers := claimed.free_symbols - known:
        raise Unclear(f"The answer uses {min(map(str, strangers))}, which the question does not.")
    found = counterexample(expected, claimed, guards)
    if found and re.search(r"\.[0-9]{2}", text):
        raise Unclear("The answer has decimals that may be rounded, so it cannot be compared exactly.")
    return found


def check_expression(task: Task, claim: str, reader: Reader) -> Verdict:
    """The verdict on `claim` for a task of kind value, simplify, factor or expand."""
    answers = reader.fresh()
    reader.values = given_values(task, reader)
    known = reader.fresh().read(task.body).free_symbols
    claimed = answers.read(claim)
    exact = reader.read(task.body)
    subject = _as_typed(task.body) + (f" at {task.given}" if task.given else "")
    formula = _as_typed(task.body) + (f" ({task.given})" if task.given else "")
    if exact.is_number and claimed.is_number and task.kind != "factor":
        verdict = judge_number(subject, exact, claimed, claim, task, formula)
        restated = same_text(claim, task.body) and not re.fullmatch(
            r"[-0-9./ ]+|\\frac[-{}0-9]+|[0-9 ]*sqrt[ {(0-9)}]+", claim
        )
        if verdict.verdict == "confirmed" and restated:
            raise Unclear("The answer only repeats the question.")
        return verdict
    if task.form or task.places is not None or task.figures is not None:
        raise Unclear("The question asks for a number, but the expression has letters in it.")
    if (
        claimed.is_number
        and not exact.is_number
        and task.kind in ("factor", "expand")
        and not exact.expand().is_number
    ):
        raise Unclear("The answer is a number, so it may answer another question.")
    params = {"subject": formula, "answer": _as_typed(claim)}
    if found := difference(exact, claimed, claim, reader.guards + answers.guards, known):
        # "What is x + 2?" may lean on an earlier turn, and "expand" may ask for a series.
        if task.kind == "value" or (task.kind == "expand" and not exact.is_polynomial()):
            raise Unclear("The answer is not the same expression, but the question may mean something else.")
        return Verdict(
            "contradicted", f"{subject} is not equal to {_as_typed(claim)}. {found}", "unequal", params
        )
    equal = f"{subject} equals {_as_typed(claim)}"
    tree = parse(claim)
    fault = _unfactored(tree, answers) if task.kind == "factor" else _unfinished(task, claim, tree, answers)
    if fault:
        note = "unfactored" if task.kind == "factor" else "unsimplified"
        return Verdict("incomplete", f"{equal}, but {fault}.", "equal", params | {"note": note})
    return Verdict("confirmed", f"{equal}: Python finds no difference between them.", "equal", params)


def _as_typed(text: str) -> str:
    for _ in range(4):
        text = re.sub(r"\\binom\{([^{}]*)\}\{([^{}]*)\}", r"C(\1, \2)", text)
        text = re.sub(r"\\(?:frac|repeat)\{([^{}]*)\}\{([^{}]*)\}", r" (\1)/(\2)", text)
        text = re.sub(r"(?<!frac)(?<!repeat)(?<!\})\{([^{}]*)\}", r"(\1)", text)
    text = re.sub(r"(?:(?<=[/^])\((\w)\)|(?<=/)\(([0-9]+)\)|(?<!\w)\((\w+)\)(?=/))", r"\1\2\3", text)
    return " ".join(
        text.replace("*", "×").replace("sqrt ", "sqrt").replace(" _", "_").replace(" ^", "^").split()
    )


def _factors(node: Node, reader: Reader) -> list[Expr]:
    """The factors as written: SymPy itself would turn 2(x + 1) into 2x + 2."""
    parts = branches(node)
    if node.data == "raised":
        return _factors(parts[0], reader)
    is_product = node.data in ("term", "signed", "chain", "group") or tokens(node) == ["\\frac"]
    if is_product or (node.data == "sum" and len(parts) == 1):
        return [factor for part in parts for factor in _factors(part, reader)]
    if node.data == "head":
        raise Unclear("Python checks only factors with no functions in them.")
    return [reader.build(node)]


def _unfactored(tree: Node, reader: Reader) -> str:
    whole_number = reader.build(tree).is_number
    for factor in _factors(tree, reader):
        if whole_number:
            if not factor.is_Integer or abs(factor) > 10**30:
                raise Unclear("Python checks the prime factors of whole numbers only.")
            if factor != 1 and not sp.isprime(abs(factor)):
                return f"{factor} is not prime"
        elif not factor.is_number:
            if not factor.is_polynomial() or sp.total_degree(factor) > 40:
                raise Unclear("Python checks the factors of polynomials up to degree 40 only.")
            content, irreducibles = sp.factor_list(factor)
            if sum(power for _, power in irreducibles) > 1 or (content.is_Integer and abs(content) > 1):
                return f"{show(factor)} factors further, as {show(sp.factor(factor))}"
    return ""


def _unfinished(task: Task, claim: str, tree: Node, reader: Reader) -> str:
    claimed, terms = reader.build(tree), [reader.build(term) for term in branches(tree)]
    if (
        task.kind == "expand"
        and claimed.is_polynomial()
        and any(not part.is_number for term in terms for part in term.atoms(sp.Add))
    ):
        return "it still has brackets to multiply out"
    if same_text(claim, task.body):
        raise Unclear("The answer only repeats the question.")
    if sum(term != 0 for term in terms) > len(sp.Add.make_args(claimed)):
        return f"like terms can be collected, to give {show(claimed)}"
    if task.kind == "simplify" and len(terms) == 1 and claimed.is_rational_function():
        top, bottom = sp.fraction(claimed)
        if not (common := sp.gcd(top, bottom)).is_number:
            return f"the factor {show(common)} still cancels"
        if over := re.fullmatch(
            r"\\frac\{((?:[^{}]|\{\w+\})+)\}\{([0-9]+)\}|\(([^()]+)\) ?/ ?([0-9]+)", claim
        ):
            content = reader.read(over[1] or over[3]).as_content_primitive()[0]
            if (common := sp.gcd(content, int(over[2] or over[4]))) > 1:
                return f"the factor {common} still cancels"
    return ""
