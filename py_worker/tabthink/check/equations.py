"""Checks the claimed solutions of an equation or a system against all of its solutions."""

import re
from itertools import product

import sympy as sp
from sympy import Expr

from tabthink.check.compare import Point, defined, is_real, is_zero, number_at, show, show_number, show_point
from tabthink.check.expressions import difference
from tabthink.check.final import special
from tabthink.check.formula import Reader, symbol
from tabthink.check.notation import split_outside
from tabthink.check.relations import CIRCULAR, MAX_DEGREE, Problem, zeros
from tabthink.check.rounding import MISROUNDED, Fit, fit
from tabthink.check.task import Task
from tabthink.check.verdict import Outcome, Unclear, Verdict

Claim = dict[Expr, str]  # one solution: the text of each unknown's value
_SEPARATOR = r"[,;]|\b(?:and|or)\b|或者?|和"
_UNREADABLE = "Python could not read the answer as a list of solutions."


def check_equations(task: Task, problem: Problem, text: str, reader: Reader) -> Verdict:
    """The verdict on `text` as all the solutions of `problem`."""
    asked = [symbol(name) for name in task.variables] or problem.unknowns
    if len(problem.equations) < len(problem.unknowns):
        return _rearranged(task, problem, text, reader)
    words = special(text)
    if len(problem.unknowns) == 1 and all(sp.cancel(it.difference) == 0 for it in problem.equations):
        if words == "all" and not (problem.guards or problem.conditions or task.domain):
            return Verdict(
                "confirmed",
                "The two sides are the same expression, so every number is a solution.",
                "identity",
            )
        raise Unclear("The two sides are the same expression wherever they are defined.")
    claims = [] if words in ("none", "no real") else _read_claims(text, problem.unknowns, asked, reader)
    points = [{name: reader.read(value) for name, value in claim.items()} for claim in claims]
    if not all(value.is_number for point in points for value in point.values()):
        raise Unclear(_UNREADABLE, "no_answer")
    if "°" in task.body and any("°" not in it and it != "0" for claim in claims for it in claim.values()):
        raise Unclear("It is not clear whether the answer is in degrees.", "ambiguous")
    rational = all(it.difference.is_rational_function() for it in problem.equations)
    is_complex = "complex" in task.domain or (not task.domain and not all(map(_is_real, points)))
    if not rational and (is_complex or any(it.difference.has(sp.I) for it in problem.equations)):
        raise Unclear("Python checks complex solutions of polynomial and rational equations only.")
    every = solutions_of(task, problem)
    solutions = every if is_complex else list(filter(_is_real, every))
    kind = "" if len(every) == len(solutions) and rational else "real "
    listed = "; ".join(map(show_point, solutions))
    noun = f"{kind}solution" + "s" * (len(solutions) > 1)
    found = f"Python finds the {noun} {listed}." if solutions else f"Python finds no {noun}."

    def verdict(outcome: Outcome, detail: str, **params: str) -> Verdict:
        return Verdict(
            outcome, detail, "solutions", {"solutions": listed, "domain": "ℝ" if kind else "ℂ", **params}
        )

    matched, fits = set(), set()
    for claim, point in zip(claims, points, strict=True):
        ranked = [
            (max(fit(solution[name], point[name], claim[name], task).value for name in claim), index)
            for index, solution in enumerate(solutions)
        ]
        best = Fit(min(ranked)[0]) if ranked else Fit.WRONG
        if best is Fit.WRONG:
            return verdict(
                "contradicted", f"{_refutation(task, problem, point)} {found}", extra=show_point(point)
            )
        matched |= {index for rank, index in ranked if rank == best.value}
        fits.add(best)
    if Fit.DOUBTFUL in fits:
        raise Unclear(
            f"{found} The answer may be an estimate.", "solutions", solutions=listed, note="estimate"
        )
    if missing := [solution for index, solution in enumerate(solutions) if index not in matched]:
        left_out = "; ".join(map(show_point, missing))
        if not claims:
            return verdict("contradicted", found, missing=left_out)
        if "complex" in task.domain and all(map(_is_real, missing)) and not any(map(_is_real, points)):
            raise Unclear(f"{found} The question may want only those that are not real.")
        return verdict("incomplete", f"{found} The answer leaves out {left_out}.", missing=left_out)
    stated = {it.left for it in problem.equations if it.right.is_number}
    if any(not set(asked) - stated <= set(claim) for claim in claims):
        return verdict("incomplete", f"{found} The answer does not give every unknown.", note="unknowns")
    if Fit.MISROUNDED in fits:
        return verdict("incomplete", f"{found} {MISROUNDED}", note="misrounded")
    if len(every) > len(solutions) and task.every and not task.domain and words != "no real":
        raise Unclear(f"{found} There are also complex ones, which the question may want.")
    if Fit.ROUNDED in fits:
        return verdict("confirmed", f"{found} The answer agrees, as rounded.", note="rounded")
    return verdict("confirmed", f"{found} The answer agrees.")


def _is_real(point: Point) -> bool:
    return all(map(is_real, point.values()))


def _read_claims(text: str, unknowns: list[Expr], asked: list[Expr], reader: Reader) -> list[Claim]:
    text = re.sub(r"\((?:double|repeated) root\)|\(二?重根\)", "", text)
    text = re.sub(r"(?:[a-z] ?∈ ?)?⦃([^⦃⦄]*)⦄", r"\1", text)
    claims: list[Claim] = []
    order = asked
    for item in split_outside(text, _SEPARATOR):
        *labels, value = (side.strip() for side in re.split("[=≈]", item))
        names = re.findall(r"[A-Za-zθ]", labels[0]) if labels else []
        if labels and not re.fullmatch(r"[A-Za-zθ](?:_?\{?[0-9,]+\}?)?|\([a-z, ]+\)", labels[0]):
            # Only "3/2 = 1.5" and the like: an equation repeated in the answer solves nothing.
            if re.search(r"[a-z]", re.sub(r"\\[a-z]+|sqrt|ln|log", "", labels[0])):
                raise Unclear(_UNREADABLE, "no_answer")
            names = []
        if not set(map(symbol, names)) <= set(unknowns):
            raise Unclear(_UNREADABLE, "no_answer")
        # In x = √2 ≈ 1.41 the last side is judged, so the others must say the same.
        for side in labels[bool(names) :]:
            if not re.fullmatch(r"[a-z]_\{?[0-9]\}?", side):
                first, last = (reader.read(it.replace("±", "+")) for it in (side, value))
                if not (first - last).is_number or abs(first - last).evalf() > abs(last).evalf() / 50:
                    raise Unclear("The answer gives two different values for one solution.")
        values = split_outside(value[1:-1], ",") if re.fullmatch(r"\(.*,.*\)", value) else [value]
        if len(values) > 1:
            order = list(map(symbol, names)) or order
            if len(values) != len(order):
                raise Unclear(_UNREADABLE, "no_answer")
            claims.append(dict(zip(order, values, strict=True)))
            continue
        if len(names) > 1 or (not names and len(asked) > 1):
            raise Unclear("The answer does not say which value belongs to which unknown.")
        name = symbol(names[0]) if names else asked[0]
        if not claims or name in claims[-1]:
            claims.append({})
        claims[-1][name] = value
    if not claims or len({frozenset(claim) for claim in claims}) > 1:
        raise Unclear(_UNREADABLE, "no_answer")
    if any("".join(claim.values()).count("±") > 1 for claim in claims):
        raise Unclear("It is not clear how the ± signs go together.", "ambiguous")
    return [
        {name: value.replace("±", sign) for name, value in claim.items()}
        for claim, sign in product(claims, "+-")
        if sign == "+" or "±" in "".join(claim.values())
    ]


def solutions_of(task: Task, problem: Problem) -> list[Point]:
    """All of them, in order: the complex ones too, if the equations are rational."""
    differences = [equation.difference for equation in problem.equations]
    if len(problem.unknowns) == 1:
        if len(differences) > 1:
            raise Unclear("The question has several equations in one unknown.")
        roots = zeros(differences[0], problem.unknowns[0], problem.guards, _span(task, problem))
        candidates = [(root,) for root in roots]
    else:
        candidates = _system(differences, problem.unknowns)
    solutions: list[Point] = []
    for candidate in candidates:
        point = dict(zip(problem.unknowns, candidate, strict=True))
        whole = "integer" not in task.domain or all(is_zero(it - sp.re(it).round()) for it in candidate)
        relations = problem.equations + problem.conditions
        valid = whole and defined(problem.guards, point) and all(it.true_at(point) for it in relations)
        if valid and not any(all(is_zero(point[name] - it[name]) for name in point) for it in solutions):
            solutions.append(point)
    return sorted(solutions, key=lambda point: [value.evalf().as_real_imag() for value in point.values()])


def _span(task: Task, problem: Problem) -> sp.Set:
    """Where to look. A periodic equation needs an interval whose unit of angle is plain."""
    if not problem.equations[0].difference.has(*CIRCULAR):
        return sp.S.Reals
    unknown = problem.unknowns[0]
    ends = [
        it.right if it.left == unknown else it.left
        for it in problem.conditions
        if unknown in (it.left, it.right)
    ]
    if len(ends) != 2 or not all(end.is_number for end in ends) or not any(end.has(sp.pi) for end in ends):
        raise Unclear("Python checks a trigonometric equation only on an interval in π or in degrees.")
    if not 0 < abs(ends[0] - ends[1]) < 30 or not all(
        it.true_at({unknown: sum(ends) / 2}) for it in problem.conditions
    ):
        raise Unclear("Python could not search that interval.")
    return sp.Interval(min(ends), max(ends))


def _system(differences: list[Expr], unknowns: list[Expr]) -> list[tuple[Expr, ...]]:
    if not all(it.is_rational_function() for it in differences):
        raise Unclear("Python checks only systems of polynomial and rational equations.")
    tops = [sp.fraction(sp.together(it))[0] for it in differences]
    if sp.prod(sp.total_degree(top) for top in tops) > MAX_DEGREE:
        raise Unclear("The system is too large to check.", "too_large")
    basis = sp.groebner(tops, *unknowns)
    if basis.exprs == [1]:
        return []
    if not basis.is_zero_dimensional:
        raise Unclear("The system has infinitely many solutions, which Python does not check.")
    return list(sp.solve_poly_system(basis.exprs, *unknowns, strict=True) or [])


def _refutation(task: Task, problem: Problem, point: Point) -> str:
    at = show_point(point)
    if len(point) < len(problem.unknowns):
        return f"No solution has {at}."
    if not defined(problem.guards, point):
        return f"The equation is not defined at {at}."
    for equation in problem.equations:
        small = all(abs(value) < 1000 for value in point.values())
        if small and number_at(equation.difference, point) is not None and not equation.true_at(point):
            left, right = (sp.expand(side.subs(point)) for side in (equation.left, equation.right))
            return f"At {at}, {show(equation.left)} is {show_number(left)}, not {show_number(right)}."
    return f"{at} is not a solution{' that meets the conditions' * bool(problem.conditions or task.domain)}."


def _rearranged(task: Task, problem: Problem, text: str, reader: Reader) -> Verdict:
    """One equation, linear in the letter asked for, solved in terms of the others."""
    if len(task.variables) != 1 or len(problem.equations) != 1 or problem.conditions:
        raise Unclear("There are more unknowns than equations.", "not_understood")
    unknown, whole = symbol(task.variables[0]), problem.equations[0].difference
    top = sp.fraction(sp.together(whole))[0]
    if not whole.is_rational_function(unknown) or sp.degree(top, unknown) != 1:
        raise Unclear("There are more unknowns than equations.")
    slope, offset = sp.Poly(top, unknown).all_coeffs()
    exact, text = -offset / slope, re.sub(f"^{unknown} ?=", "", text).strip()
    claimed = reader.read(text)
    if claimed.is_number and not exact.is_number:
        raise Unclear("The answer may use values from earlier in the chat.")
    found = f"Python finds {unknown} = {show(exact)}"
    params = {"subject": str(unknown), "value": show(exact), "answer": show(claimed)}
    if differs := difference(exact, claimed, text, reader.guards, set(problem.unknowns) - {unknown}):
        return Verdict("contradicted", f"{found}, not {show(claimed)}. {differs}", "value", params)
    return Verdict("confirmed", f"{found}, which equals the answer.", "value", params)
