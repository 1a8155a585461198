"""Compares an answer with a finite set: the solutions of equations, or numbers such as the factors of 12."""

import re
from itertools import product

import sympy as sp
from sympy import Expr

from tabthink.check.answers.number import match_number
from tabthink.check.answers.worked import Finding, Match, Shown, in_form, latex
from tabthink.check.answers.written import UNITS, Written
from tabthink.check.maths.compare import Point, is_real, number_at, show, show_number, show_point
from tabthink.check.maths.formula import Reader, symbol
from tabthink.check.maths.results import Number, Solutions
from tabthink.check.notation.spelling import SEPARATOR, split_outside
from tabthink.check.question.task import Task
from tabthink.check.reply.final import special
from tabthink.check.verdict import Outcome, Unclear, Verdict

#: One solution as the answer writes it.
Claim = dict[Expr, Written]
_UNREADABLE = "Python could not read the answer as a list of solutions."
_MOST_SHOWN = 24


def compare_solutions(result: Solutions, answer: str, shown: Shown) -> Verdict:
    task, words = shown.task, special(answer)
    claims = [] if words in ("none", "no real") else _read_claims(answer, result, task)
    values = [it.value for claim in claims for it in claim.values()]
    if task.form.base or not all(it.is_number for it in values):
        raise Unclear(_UNREADABLE, "no_answer")
    all_real = all(map(is_real, values))
    if not all_real and result.complex == "unknown":
        raise Unclear("Python checks complex solutions of polynomial and rational equations only.")
    real = [point for point in result.points if all(map(is_real, point.values()))]
    counted = real if words == "no real" or (all_real and result.complex != "needed") else result.points
    points = [point for at, point in enumerate(counted) if point not in counted[:at]]
    finding = _finding(points, shown, only_real=counted != result.points or result.complex == "unknown")
    matches, matched = [Match("confirmed")], []
    for claim in claims:
        found = [_match(point, claim, task) for point in points]
        matches.append(min(found, key=_rank, default=Match("contradicted")))
        if matches[-1].outcome == "contradicted":
            return _refuted(finding, claim, result)
        matched += [point for point, match in zip(points, found, strict=True) if match == matches[-1]]
    worst, missing = max(matches, key=_rank), [point for point in points if point not in matched]
    if worst.outcome == "unchecked":
        return finding.verdict(*worst)
    # "The complex solutions" may mean only those that are not real.
    unreal = claims and not any(map(is_real, values)) and all(point in real for point in missing)
    if (
        missing
        and result.all
        and not unreal
        and not (claims and all(_may_be_no_size(it, task) for it in missing))
    ):
        left_out = "; ".join(map(_show, missing))
        outcome: Outcome = "incomplete" if claims else "contradicted"
        return finding.verdict(outcome, reason=f"The answer leaves out {left_out}.", missing=left_out)
    if any(not set(result.asked) <= set(claim) for claim in claims):
        return finding.verdict("incomplete", "unknowns")
    repeated = any(matched.count(it) > counted.count(it) for it in matched if len(it) == len(claims[0]))
    wants_complex = words != "no real" and (result.complex == "perhaps" or not claims)
    unsure = missing or repeated or (wants_complex and counted != result.points)
    return finding.verdict("unchecked", "incomparable") if unsure else finding.verdict(*worst)


def _may_be_no_size(point: Point, task: Task) -> bool:
    """Whether a teacher may leave this solution out, as -5 for a side c, a time t, or x in x^2 = 3^2 + 4^2."""
    measures = re.search(r"π|(?<![\w^])[0-9.]+\^\{?2", task.text)
    return any(
        it.is_negative and not name.is_Dummy and (measures or str(name) not in "xyz")
        for name, it in point.items()
    )


def _rank(match: Match) -> int:
    """From the best match to the worst. A value in another unit is no closer to one solution than to the others."""
    outcomes = ["confirmed", "incomplete", "unchecked", "contradicted"]
    return 3 * outcomes.index(match.outcome) + bool(match.note) + (match.note == "incomparable")


def _match(point: Point, claim: Claim, task: Task) -> Match:
    return max((match_number(Number(point[name]), it, task) for name, it in claim.items()), key=_rank)


def _show(point: Point) -> str:
    return show(*point.values()) if next(iter(point)).is_Dummy else show_point(point)


def _finding(points: list[Point], shown: Shown, *, only_real: bool) -> Finding:
    degrees = "°" in shown.task.text and re.search("[<≤∈\\[]", shown.task.text)

    def tex(name: Expr, value: Expr) -> str:
        stated = in_form(value / UNITS["°"], "°", shown.task) if degrees else in_form(value, "", shown.task)
        return stated.removeprefix("= ") if name.is_Dummy else f"{latex(name)} {stated}"

    rows = [r",\ ".join(tex(name, point[name]) for name in sorted(point, key=str)) for point in points]
    rows = rows if len(rows) <= _MOST_SHOWN else [*rows[:6], r"\dots", rows[-1]]
    named = not (points and next(iter(points[0])).is_Dummy)
    statement = (r";\ " if named else r",\ ").join(rows) or r"\varnothing"
    statement += r"\quad (\mathbb{R})" * only_real
    noun, listed = "real " * only_real + "solution" if named else "value", "; ".join(map(_show, points))
    found = f"the {noun}{'s' * (len(points) > 1)} {listed}" if points else f"no {noun}"
    params = {"solutions": listed, "domain": "ℝ" if only_real else "ℂ"}
    return Finding(shown.members(statement), f"Python finds {found}", "solutions", params)


def _refuted(finding: Finding, claim: Claim, result: Solutions) -> Verdict:
    """The verdict on an answer of which `claim` is no solution."""
    point = {name: it.value * UNITS[it.unit] for name, it in claim.items()}
    if result.asked[0].is_Dummy and {name: -it for name, it in point.items()} in result.points:
        return finding.verdict("unchecked", "incomparable")  # The negative divisors are divisors too.
    extra, small = _show(point), all(abs(value) < 1000 for value in point.values())
    for equation in (it for it in result.relations if it.sign == "=" and isinstance(it.difference, Expr)):
        if small and number_at(equation.difference, point) is not None and not equation.true_at(point):
            left, right = (show_number(sp.expand(it.subs(point))) for it in (equation.left, equation.right))
            reason = f"At {extra}, {show(equation.left)} is {left}, not {right}."
            return finding.verdict("contradicted", reason=reason, extra=extra)
    return finding.verdict("contradicted", reason=f"The answer wrongly includes {extra}.", extra=extra)


def _read_claims(text: str, result: Solutions, task: Task) -> list[Claim]:
    text = re.sub(r"\((?:double|repeated) root\)|\(二?重根\)", "", text)
    text = re.sub(r"(?:[a-z] ?∈ ?)?⦃([^⦃⦄]*)⦄", r"\1", text)
    unknowns = sorted({*result.asked, *(name for point in result.points for name in point)}, key=str)
    claims: list[dict[Expr, str]] = []
    order: list[Expr] = []
    for item in split_outside(text, SEPARATOR):
        *sides, value = (side.strip() for side in re.split("[=≈]", item))
        named = bool(sides and re.fullmatch(r"[A-Za-zθ](?:_?\{?[0-9,]+\}?)?|\([a-z, ]+\)", sides[0]))
        names = list(map(symbol, re.findall(r"[A-Za-zθ]", sides[0]))) if named else []
        if not set(names) <= set(unknowns):
            raise Unclear(_UNREADABLE, "no_answer")
        # In x = √2 ≈ 1.41 the last side is judged, so the others must say the same.
        for side in (it for it in sides[named:] if not re.fullmatch(r"[a-z]_\{?[0-9]\}?", it)):
            first, last = (Reader().read(it.replace("±", "+")) for it in (side, value))
            if not (first.is_number and last.is_number) or abs(first - last).evalf() > abs(last).evalf() / 50:
                raise Unclear("The answer gives two different values for one solution.")
        values = split_outside(value[1:-1], ",") if re.fullmatch(r"\(.*,.*\)", value) else [value]
        if len(values) > 1:
            letters = result.asked if len(values) == len(result.asked) else unknowns
            order = names or order or _in_order(letters, task)
            if len(values) != len(order):
                raise Unclear(_UNREADABLE, "no_answer")
            claims.append(dict(zip(order, values, strict=True)))
            continue
        if len(names) > 1 or (not names and len(result.asked) > 1):
            raise Unclear("The answer does not say which value belongs to which unknown.")
        name = (names or result.asked)[0]
        if not claims or name in claims[-1]:
            claims.append({})
        claims[-1][name] = value
    unlabelled = len(claims) > 1 and len(unknowns) > 1 and len(claims[0]) == 1 and "=" not in text
    signs = any("".join(claim.values()).count("±") > 1 for claim in claims)
    if unlabelled or signs or len({frozenset(claim) for claim in claims}) != 1:
        raise Unclear(_UNREADABLE, "no_answer")
    return [
        {name: Written.of(re.sub(r"^\+ ?", "", value.replace("±", sign))) for name, value in claim.items()}
        for claim, sign in product(claims, "+-")
        if sign == "+" or "±" in "".join(claim.values())
    ]


def _in_order(unknowns: list[Expr], task: Task) -> list[Expr]:
    """The order of a tuple: x, y, z. Other letters may be listed as the question brings them up, so may have none."""
    names, formulas = list(map(str, unknowns)), re.sub(r"\\[a-z]+", "", " ".join(task.formulas))
    agreed = set(names) <= set("xyz") or names == sorted(names, key=formulas.find)
    return unknowns if agreed and names == sorted(names) else []
