"""Checks derivatives, integrals and limits. SymPy's integrals and limits must also agree with numbers."""

import re

import mpmath
import sympy as sp
from sympy import Expr

from tabthink.check.compare import defined, is_real, is_zero, number_at, show, show_number
from tabthink.check.expressions import difference, given_values
from tabthink.check.final import special
from tabthink.check.formula import Reader, symbol
from tabthink.check.rounding import judge_number
from tabthink.check.task import Task
from tabthink.check.verdict import Unclear, Verdict

_STEP = sp.Rational(1, 10**5)


def _function(task: Task, reader: Reader) -> tuple[Expr, Expr]:
    function = reader.read(task.body)
    names = task.variables or [str(name) for name in function.free_symbols] or ["x"]
    if len(names) > 1 and (task.variables or "x" not in names or {"y", "t", "z"} & set(names)):
        raise Unclear("It is not clear which letter is the variable.", "ambiguous")
    name = names[0] if len(names) == 1 else "x"
    if function.free_symbols and symbol(name) not in function.free_symbols:
        raise Unclear(f"It is not clear whether the other letters depend on {name}.", "ambiguous")
    if name in "ei":
        raise Unclear(f"Python reads {name} as a constant.")
    return function, symbol(name)


def _derivative(function: Expr, variable: Expr, order: int = 1) -> Expr:
    # SymPy differentiates |u| through complex parts unless it can prove that u is real.
    smooth = function.replace(sp.Abs, lambda inner: sp.sqrt(inner**2))
    return sp.diff(smooth, variable, order).replace(sp.DiracDelta, lambda *_: sp.S.Zero)


def check_derivative(task: Task, claim: str, reader: Reader) -> Verdict:
    """Differentiates the question."""
    function, variable = _function(task, reader)
    exact = _derivative(function, variable, task.order)
    subject = f"the derivative{f' of order {task.order}' * (task.order > 1)} of {show(function)}"
    power = f"^{task.order}" * (task.order > 1)
    formula = f"d{power}/d{variable}{power} ({show(function)})"
    claimed = reader.read(claim)
    if task.given:
        point = {symbol(name): value for name, value in given_values(task, reader).items()}
        smooth = set(point) == {variable} and not function.has(sp.Abs) and abs(point[variable]) < 1000
        if not (smooth and claimed.is_number and defined(reader.guards, point)):
            raise Unclear("Python cannot be sure of the derivative at that point.")
        subject, formula = f"{subject} at {task.given}", f"{formula} ({task.given})"
        return judge_number(subject, exact.subs(point), claimed, claim, task, formula)
    params = {"subject": formula, "value": show(exact), "answer": show(claimed)}
    if found := difference(exact, claimed, claim, reader.guards, function.free_symbols | {variable}):
        return Verdict(
            "contradicted",
            f"Python finds that {subject} is {show(exact)}, not {show(claimed)}. {found}",
            "value",
            params,
        )
    return Verdict(
        "confirmed",
        f"Python finds that {subject} is {show(exact)}, which equals the answer.",
        "value",
        params,
    )


def check_integral(task: Task, claim: str, reader: Reader) -> Verdict:
    """Differentiates an antiderivative; computes a definite integral."""
    function, variable = _function(task, reader)
    if task.bounds:
        return _definite(task, claim, reader, function, variable)
    claim, constants = re.subn(r"\+ ?(?:[CK](?:_\{?[0-9]\}?)?|constant)$", "", claim)
    claimed = reader.read(claim)
    constants += len(claimed.free_symbols - function.free_symbols - {variable})
    slope = _derivative(claimed, variable)
    known = function.free_symbols | {variable}
    if not claimed.free_symbols <= known | set(map(symbol, "CcKk")):
        raise Unclear("The answer uses a letter that the question does not.")
    params = {"integrand": show(function), "derivative": show(slope)}
    if found := difference(function, slope, claim, reader.guards, known):
        return Verdict(
            "contradicted",
            f"The integrand is {show(function)}, but the answer's derivative is {show(slope)}. {found}",
            "antiderivative",
            params,
        )
    note = "" if constants else " Any constant may be added."
    params |= {} if constants else {"note": "constant"}
    return Verdict(
        "confirmed",
        f"Differentiating {show(claimed)} gives back {show(function)}.{note}",
        "antiderivative",
        params,
    )


def _definite(task: Task, claim: str, reader: Reader, function: Expr, variable: Expr) -> Verdict:
    lower, upper = map(reader.bound, task.bounds)
    if function.free_symbols - {variable} or not all(
        it.is_number and it.is_extended_real for it in (lower, upper)
    ):
        raise Unclear("Python checks definite integrals with no other letters in them.")
    exact = sp.integrate(function, (variable, lower, upper))
    subject = f"the integral of {show(function)} from {show(lower)} to {show(upper)}"
    formula = f"∫[{show(lower)}, {show(upper)}] {show(function)} d{variable}"
    if exact in (sp.oo, -sp.oo):
        # No number can back this up, so it is trusted only to agree.
        if special(claim) == "undefined" or reader.bound(claim) == exact:
            params = {"subject": formula, "value": show(exact), "answer": claim}
            return Verdict(
                "confirmed", f"Python finds that {subject} diverges to {show(exact)}.", "value", params
            )
        raise Unclear(f"SymPy finds that {subject} diverges, which could not be checked a second way.")
    value = None if exact.has(sp.Integral) else number_at(exact, {})
    if value is None or not is_real(value):
        raise Unclear("Python could not compute the integral.")

    def height(at: mpmath.mpf) -> mpmath.mpf:
        found = number_at(function, {variable: sp.Float(at, 20)}, 20)
        if found is None or not is_real(found):
            raise Unclear("The integrand is not a real number all along the interval.")
        return mpmath.mpf(sp.re(found))

    ends = [mpmath.mpf(float(end)) for end in (lower, upper)]
    if abs(mpmath.quad(height, ends, maxdegree=5) - mpmath.mpf(sp.re(value))) > 1e-3 * (abs(value) + 1e-3):
        raise Unclear("The exact and the numerical integral do not agree.")
    return _judge(subject, formula, exact, claim, reader, task)


def check_limit(task: Task, claim: str, reader: Reader) -> Verdict:
    """Takes the limit from each side on which the function is real."""
    function, variable = _function(task, reader)
    target = reader.fresh().bound(task.bounds[0])
    if function.free_symbols - {variable} or not (target.is_number and target.is_extended_real):
        raise Unclear("Python checks limits with no other letters in them.")
    limits = []
    for side in ("-" if target > 0 else "+") if target.is_infinite else task.side or "-+":
        near = sp.sign(target) / _STEP if target.is_infinite else target + (_STEP if side == "+" else -_STEP)
        near += _STEP / 7
        value = number_at(function, {variable: near})
        if value is None or not is_real(value) or not defined(reader.guards, {variable: near}):
            if any(relation == "odd root" for _, relation in reader.guards):
                raise Unclear("Python does not check odd roots of negative numbers here.")
            continue
        limit, value = sp.limit(function, variable, target, side), sp.re(value)
        if limit in (sp.oo, -sp.oo):
            backed = value * sp.sign(limit) > 5
        else:
            finite = not limit.has(sp.AccumBounds, sp.Limit) and number_at(limit, {}) is not None
            backed = finite and abs(value - limit.evalf()) < max(1, abs(limit.evalf())) / 10
        if not backed:
            raise Unclear("Python could not be sure of the limit.")
        limits.append(limit)
    if not limits:
        raise Unclear("The function is not real near that point.")
    if (
        special(claim) == "undefined"
        and len(limits) == 1
        and not task.side
        and (task.chinese or target.is_finite)
    ):
        raise Unclear("The limit exists from one side, and the question may ask for both.")
    subject = f"the limit of {show(function)} as {variable} → {show(target)}{task.side}"
    formula = f"lim({variable} → {show(target)}{task.side}) {show(function)}"
    left, right = limits[0], limits[-1]
    if left == right or (left.is_finite and right.is_finite and is_zero(left - right)):
        return _judge(subject, formula, left, claim, reader, task)
    sides = f"Python finds that {subject} does not exist: "
    sides += f"it is {show(left)} from the left and {show(right)} from the right."
    params = {"subject": formula, "left": show(left), "right": show(right)}
    if special(claim) == "undefined":
        return Verdict("confirmed", sides, "no_limit", params)
    if reader.bound(claim).is_infinite:
        raise Unclear(sides, "no_limit", **params)
    return Verdict("contradicted", sides, "no_limit", params)


def _judge(subject: str, formula: str, exact: Expr, claim: str, reader: Reader, task: Task) -> Verdict:
    found = f"Python finds that {subject} is {show_number(exact)}"
    params = {"subject": formula, "value": show_number(exact), "answer": claim}
    if special(claim) == "undefined":
        if exact.is_infinite:
            raise Unclear(f"{found}, which some count as not existing.")
        return Verdict("contradicted", f"{found}.", "value", params)
    claimed = reader.bound(claim)
    if not claimed.is_number:
        raise Unclear("The answer is not a number.")
    if exact.is_infinite or claimed.is_infinite:
        if exact == claimed:
            return Verdict("confirmed", f"{found}.", "value", params)
        return Verdict("contradicted", f"{found}, not {show(claimed)}.", "value", params)
    return judge_number(subject, exact, claimed, claim, task, formula)
