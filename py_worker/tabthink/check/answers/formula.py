"""Compares an answer with a formula that has letters: its value, and whether it is simplified, factored or expanded."""

import re

import sympy as sp
from sympy import Expr

from tabthink.check.answers.worked import Finding, Shown, latex
from tabthink.check.answers.written import is_finished, symbols_of
from tabthink.check.maths.calculus import derivative
from tabthink.check.maths.compare import Guards, counterexample, defined, show
from tabthink.check.maths.formula import Reader, symbol
from tabthink.check.maths.results import Antiderivative, Formula
from tabthink.check.notation.syntax import Node, branches, parse, tokens, unwrapped
from tabthink.check.notation.typeset import as_typed, typeset
from tabthink.check.verdict import Unclear, Verdict

_MAX_DEGREE = 40


def compare_formula(result: Formula, answer: str, shown: Shown) -> Verdict:
    reader, value, verb = _reader(shown), result.value, result.verb
    claimed, tex = reader.read(answer), typeset(answer)
    keeps_letters = shown.task.kind in ("factor", "expand", "solve") and not value.expand().is_number
    if claimed.is_number and keeps_letters:
        raise Unclear("The answer is a number, so it may answer another question.")
    if verb in ("expand", "factor") and not value.is_polynomial():
        raise Unclear("Python checks this for polynomials only.")
    own = value if not (verb and value.is_rational_function()) else sp.factor(value)
    own = sp.expand(own) if verb not in ("", "factor", "single_fraction") and own.is_polynomial() else own
    params = {"subject": shown.plain, "answer": (typed := as_typed(tex))}
    if differs := _difference(value, claimed, answer, result.guards + reader.guards, result.letters):
        if not result.firm:
            raise Unclear("The answer is not the same expression, but the question may mean something else.")
        finding = shown.value(f"= {latex(own)}", show(own), typed)
        if verb and not value.is_rational_function():
            sentence = f"{shown.plain} is not equal to {typed}"
            finding = Finding(shown.then(rf"{shown.subject} \ne {tex}"), sentence, "unequal", params)
        return finding.verdict("contradicted", reason=differs)
    equal = shown.then(f"{shown.subject} = {tex}")
    finding = Finding(equal, f"{shown.plain} equals {typed}", "equal", params)
    tree = parse(answer)
    if verb and result.firm and (fault := _fault(verb, tree, reader, simplify=shown.task.form.simplest)):
        note = "unfactored" if verb == "factor" else "unsimplified"
        return shown.value(f"= {latex(own)}", show(own), typed).verdict("incomplete", note, fault)
    alike = [it for it in shown.task.formulas if it.count("(") == answer.count("(")]
    repeats = symbols_of(answer) in map(symbols_of, alike)
    if verb and (repeats or not _is_in_shape(result, answer, tree, claimed)):
        return finding.verdict("unchecked", "unfinished")
    return finding.verdict("confirmed")


def compare_antiderivative(result: Antiderivative, answer: str, shown: Shown) -> Verdict:
    """Differentiates the answer."""
    integrand, variable, reader = result.integrand, result.variable, _reader(shown)
    body = re.sub(r" ?\+ ?(?:[CK](?:_\{?[0-9]\}?)?|constant)$", "", answer)
    claimed, letters = reader.read(body), integrand.free_symbols | {variable}
    if not claimed.free_symbols <= letters | set(map(symbol, "CcKk")):
        raise Unclear("The answer uses a letter that the question does not.")
    slope = derivative(claimed, variable)
    differs = _difference(integrand, slope, body, result.guards + reader.guards, letters)
    tex = rf"\frac{{d}}{{d{variable}}} \left({typeset(body)}\right) = "
    tex += rf"{latex(slope)} \ne " * bool(differs) + latex(integrand)
    params = {"integrand": show(integrand), "derivative": show(slope if differs else integrand)}
    sentence = "The integrand is {integrand}, and the answer's derivative is {derivative}".format(**params)
    finding = Finding(tex, sentence, "antiderivative", params)
    if differs:
        return finding.verdict("contradicted", reason=differs)
    # Teachers differ on a missing constant, and on ln x for ln |x|.
    if result.general and body == answer and not claimed.free_symbols - letters:
        return finding.verdict("unchecked", "constant")
    far = dict.fromkeys(claimed.free_symbols | letters, sp.Rational(1, 7)) | {variable: sp.Integer(-997)}
    narrower = defined(result.guards, far) and not defined(reader.guards, far)
    return finding.verdict("unchecked", "unfinished") if narrower else finding.verdict("confirmed")


def _reader(shown: Shown) -> Reader:
    if shown.task.form.name or shown.task.form.rounded or shown.task.form.base:
        raise Unclear("The question asks for a number, but the expression has letters in it.")
    return Reader()


def _difference(value: Expr, claimed: Expr, text: str, guards: Guards, letters: set[Expr]) -> str | None:
    """`counterexample`, but Unclear if the answer has letters of its own or may have rounded coefficients."""
    if strangers := claimed.free_symbols - letters:
        raise Unclear(f"The answer uses {min(map(str, strangers))}, which the question does not.")
    found = counterexample(value, claimed, guards)
    if found and re.search(r"\.[0-9]{2}", text):
        raise Unclear("The answer has decimals that may be rounded, so it cannot be compared exactly.")
    return found


def _factors(node: Node, reader: Reader) -> list[Expr]:
    """The factors as they are written. SymPy itself would turn 2(x + 1) into 2x + 2."""
    parts = branches(node)
    if node.data == "raised":
        return _factors(parts[0], reader)
    is_product = node.data in ("term", "signed", "chain", "group") or tokens(node) == ["\\frac"]
    if is_product or (node.data == "sum" and len(parts) == 1):
        return [factor for part in parts for factor in _factors(part, reader)]
    return [reader.build(node)]


def _fault(verb: str, tree: Node, reader: Reader, *, simplify: bool) -> str:
    """What any teacher would say is left to do in an answer whose value is right."""
    claimed, terms = reader.build(tree), [reader.build(term) for term in branches(tree)]
    for factor in (it for it in _factors(tree, reader) if not it.is_number) if verb == "factor" else ():
        if not factor.is_polynomial() or sp.total_degree(factor) > _MAX_DEGREE:
            raise Unclear(f"Python checks the factors of polynomials up to degree {_MAX_DEGREE} only.")
        content, irreducibles = sp.factor_list(factor)
        if sum(power for _, power in irreducibles) > 1 or (content.is_Integer and abs(content) > 1):
            return f"The answer equals it, but {show(factor)} factors further."
    if verb == "expand" and any(not it.is_number for term in terms for it in term.atoms(sp.Add)):
        return "The answer equals it, but still has brackets to multiply out."
    if verb == "factor" or (verb == "expand" and not simplify):
        return ""
    if sum(term != 0 for term in terms) > len(sp.Add.make_args(claimed)):
        return "The answer equals it, but has like terms to collect."
    common = sp.gcd(*sp.fraction(claimed)) if len(terms) == 1 and claimed.is_rational_function() else sp.S.One
    return "" if common.is_number else f"The answer equals it, but the factor {show(common)} still cancels."


def _is_in_shape(result: Formula, answer: str, tree: Node, claimed: Expr) -> bool:
    """Whether the answer is surely in the shape that was asked for. False may be a shape that Python does not know."""
    value, one_term = result.value, len(branches(tree)) == 1
    if result.verb == "factor":
        # 6(x + 1.5) is no factorisation of 6x + 9, and 2 × 3(x + 1) is not finished.
        whole = all(it.is_Integer for it in sp.expand(value).atoms(sp.Rational))
        numbers = sum(it.is_number for it in _factors(tree, Reader()))
        return one_term and numbers <= 2 - whole and not (whole and re.search(r"[./]|frac", answer))
    if result.verb == "single_fraction" and not (one_term and re.search("frac|/", answer)):
        return False
    if not value.is_rational_function():
        simplest = min(sp.count_ops(it) for it in (value, sp.simplify(value)))
        return is_finished(answer, claimed, strict=True) and sp.count_ops(claimed) <= simplest
    # In a polynomial, only a numerator needs brackets.
    bracketed = any(unwrapped(branches(it)[0]).data in ("sum", "signed") for it in tree.find_data("group"))
    needless = bracketed and value.is_polynomial() and not re.search(r"\) ?/|\\frac|\^ ?\{-", answer)
    cancelled = value if value.is_polynomial() else sp.cancel(value)
    return not needless and is_finished(answer, cancelled, strict=True)
