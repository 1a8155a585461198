"""Works out derivatives, integrals and limits. SymPy's integrals and limits must also agree with numbers."""

import re
from dataclasses import dataclass, field

import mpmath
import sympy as sp
from sympy import Expr

from tabthink.check.maths.compare import defined, is_real, number_at
from tabthink.check.maths.facts import relations_in
from tabthink.check.maths.formula import Reader, symbol
from tabthink.check.maths.meaning import NAMED
from tabthink.check.maths.results import Antiderivative, Formula, Limit, Number, Result
from tabthink.check.maths.values import Misfit
from tabthink.check.notation.spelling import split_outside
from tabthink.check.notation.typeset import typeset
from tabthink.check.question.parser import Phrase
from tabthink.check.question.task import ask_of
from tabthink.check.verdict import Unclear

_STEP = sp.Rational(1, 10**5)
_KINDS = ("derivative", "integral", "antiderivative", "limit")
_BOUND = r"(\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}|\([^()]*\)|-?(?:[0-9]+(?:\.[0-9]+)?|[a-zπ∞]))"
_LEIBNIZ = (
    r"(?:d(?:\^\{?(\d)\}?)? ?[yf]? ?/ ?d([a-zθ])(?:\^\{?\1\}?)?"
    r"|\\frac\{d(?:\^\{?(\d)\}?)? ?[yf]?\}\{d([a-zθ])(?:\^\{?\3\}?)?\})"
)
_PRIMED = r"([yfghpFP])('+) ?(?:\((.+)\))?"
_NOTATIONS = {"∫": "integral", "lim": "limit", _LEIBNIZ: "derivative", f"{_PRIMED}$": "derivative"}
#: The labels that a question of calculus may have. Any other is a condition that is not checked here.
_LABELS = {"", "text", "given", "relation", "formula", "function", "notation", "order", "variable", "bounds"}
_LABELS |= {"approach", "from_left", "from_right"}


def derivative(function: Expr, variable: Expr, order: int = 1) -> Expr:
    # SymPy differentiates |u| through complex parts unless it can prove that u is real.
    smooth = function.replace(sp.Abs, lambda inner: sp.sqrt(inner**2))
    return sp.diff(smooth, variable, order).replace(sp.DiracDelta, lambda *_: sp.S.Zero)


@dataclass(slots=True)
class Calculus:
    """A question of calculus, gathered from its words and from notation such as ∫ and d/dx."""

    kind: str
    body: str = ""
    variables: set[str] = field(default_factory=set)
    order: int = 1
    #: The bounds of an integral, the target of a limit, or where a derivative is taken.
    points: list[str] = field(default_factory=list)
    side: str = ""

    @classmethod
    def of(cls, tree: Phrase) -> "Calculus | None":
        """None if `tree` is no question of calculus. Raises Misfit if its parts do not belong together."""
        ask = ask_of(tree)
        parts = {it.label: [part.text for part in it.parts] for it in tree.walk() if it is not ask}
        body = next(iter(parts.get("function") or parts.get("formula") or [""]))
        notation = next((kind for sign, kind in _NOTATIONS.items() if re.match(sign, body)), "")
        if ask.label not in _KINDS and not (notation and ask.label in ("ask", "simplify")):
            return None
        # "x^2 from 0 to 3" does not say what to do.
        silent = ask.label == "integral" and not re.search("∫|integra|积|原", f"{body} {ask.words}")
        if silent or not set(parts) <= _LABELS or (ask.label in _KINDS and notation not in ("", ask.label)):
            raise Misfit
        task, stated = cls(notation or ask.label, body, set(parts.get("variable", []))), relations_in(tree)
        task.order = int(parts.get("order", "1")[0])
        if task.kind == "derivative":
            task._read_derivative(parts.get("notation", [""])[0], stated, partial="partial" in ask.words)
        elif stated:
            raise Misfit
        elif task.kind == "limit":
            task.side = "-" * ("from_left" in parts) + "+" * ("from_right" in parts)
            task._read_limit(parts.get("approach", [""])[0])
        else:
            task._read_integral(parts.get("bounds", []))
        return task

    def _drop_name(self) -> str:
        """Takes "f(x) =" or "y =" off the body, and returns the function's letter."""
        if not (named := re.match(NAMED, self.body)):
            return ""
        self.body = self.body[named.end() :]
        self.variables |= {named[1]} if named[1] else set()
        return named[0][0]

    def _read_derivative(self, notation: str, stated: list[str], *, partial: bool) -> None:
        if re.fullmatch(_LEIBNIZ, self.body) or re.fullmatch(_PRIMED, self.body):
            notation, self.body = self.body, ""
        for text in stated:
            if not self.body and re.match(NAMED, text):
                self.body = text
            elif point := re.fullmatch(r"([a-zθ]) ?= ?(.+)", text):
                self.variables.add(point[1])
                self.points.append(point[2])
            else:
                raise Misfit
        name = self._drop_name()
        if leibniz := re.fullmatch(_LEIBNIZ, notation) if notation else re.match(_LEIBNIZ, self.body):
            self.variables.add(leibniz[2] or leibniz[4])
            self.order = int(leibniz[1] or leibniz[3] or self.order)
            if not notation:
                self.body = self.body[leibniz.end() :].strip()
                if re.search("[yf](?!r)", leibniz[0]):
                    raise Misfit
        elif (primed := re.fullmatch(_PRIMED, notation)) and primed[1] == name:
            self.order = len(primed[2])
            self.points += [primed[3]] if primed[3] and primed[3] not in self.variables | {"x"} else []
        elif notation:
            raise Misfit
        if not self.body or len(self.points) > 1:
            raise Misfit
        if "y" in self.body and not partial and re.search("[xt]", self.body) and self.variables != {"y"}:
            raise Unclear("It is not clear whether y depends on the variable.", "ambiguous")

    def _read_integral(self, bounds: list[str]) -> None:
        if len(bounds) == 1:
            bounds = split_outside(bounds[0][1:-1], ",") if bounds[0][0] in "[(" else [""]
        if sign := re.match(rf"∫ ?(?:_ ?{_BOUND} ?\^ ?{_BOUND})?", self.body):
            self.body, bounds = self.body[sign.end() :], bounds + [bound for bound in sign.groups() if bound]
        self._drop_name()
        body = re.sub(
            r"^ ?\\frac\{d([a-z])\}(.*)|^ ?d([a-z]) ?(/.*)",
            lambda it: rf"\frac{{1}}{it[2]} d{it[1]}" if it[1] else f"1{it[4]} d{it[3]}",
            self.body,
        )
        if differential := re.search(r"[ *,]*d([a-zθ])$", body):
            self.variables.add(differential[1])
            body = body[: differential.start()]
        self.body, self.points = body.strip() or "1", [re.sub("^[a-z] ?=", "", bound) for bound in bounds]
        if len(bounds) not in (0, 2) or "d" in body:
            raise Misfit

    def _read_limit(self, approach: str) -> None:
        self.body = self.body.removeprefix("lim").strip()
        if not approach:
            if not (under := re.match(rf"_? ?{_BOUND}(?<=[)}}])|([a-z] ?→ ?\S+) ", self.body)):
                raise Misfit
            self.body, approach = self.body[under.end() :].strip(), under[2] or under[1][1:-1]
        target = re.fullmatch(r" ?(?:([a-zθ]) ?→ ?|(?=[-+]?∞))(.+?)(?:\^? ?\{?([-+])\}?)? ?", approach)
        if not target:
            raise Misfit
        self.variables |= {target[1]} if target[1] else set()
        self.points, self.side = [target[2]], target[3] or self.side
        self._drop_name()

    def subject(self) -> str:
        """What is asked for, in LaTeX."""
        body, variable = typeset(self.body), self._function(Reader())[1]
        body = rf"\left({body}\right)" if len(split_outside(self.body, "(?<=.)[-+]")) > 1 else body
        points = [sp.latex(Reader().bound(it), ln_notation=True) for it in self.points]
        if self.kind == "limit":
            return rf"\lim_{{{variable} \to {points[0]}{f'^{self.side}' * bool(self.side)}}} {body}"
        if self.kind != "derivative":
            return rf"\int{'_{{{}}}^{{{}}}'.format(*points) if points else ''} {body} \, d{variable}"
        power = f"^{self.order}" * (self.order > 1)
        at = rf" \big|_{{{variable} = {points[0]}}}" if points else ""
        return rf"\frac{{d{power}}}{{d{variable}{power}}} {body}{at}"

    def result(self) -> Result:
        reader = Reader()
        function, variable = self._function(reader)
        points = [Reader().bound(it) for it in self.points]
        real = all(it.is_number and it.is_extended_real for it in points)
        if points and (function.free_symbols - {variable} or not real):
            raise Unclear("Python checks this only where there are no other letters.")
        if self.kind == "limit":
            return _limit(function, variable, reader, points[0], self.side)
        if self.kind != "derivative" and points:
            return _definite(function, variable, *points)
        if self.kind != "derivative":
            return Antiderivative(function, variable, reader.guards, general=self.kind == "integral")
        slope = derivative(function, variable, self.order)
        if not points:
            return Formula(slope, reader.guards, function.free_symbols | {variable})
        point = {variable: points[0]}
        smooth = not function.has(sp.Abs) and abs(points[0]) < 1000 and defined(reader.guards, point)
        if not smooth or number_at(slope, point) is None:
            raise Unclear("Python cannot be sure of the derivative at that point.")
        return Number(slope.subs(point))

    def _function(self, reader: Reader) -> tuple[Expr, Expr]:
        function = reader.read(self.body)
        names = self.variables or set(map(str, function.free_symbols)) or {"x"}
        if len(names) > 1 and (self.variables or "x" not in names or {"y", "t", "z"} & names):
            raise Unclear("It is not clear which letter is the variable.", "ambiguous")
        name = min(names) if len(names) == 1 else "x"
        if function.free_symbols and symbol(name) not in function.free_symbols:
            raise Unclear(f"It is not clear whether the other letters depend on {name}.", "ambiguous")
        if name in "ei":
            raise Unclear(f"Python reads {name} as a constant.")
        return function, symbol(name)


def _definite(function: Expr, variable: Expr, *bounds: Expr) -> Result:
    exact = sp.integrate(function, (variable, *bounds))
    if exact in (sp.oo, -sp.oo):
        return Limit(exact, exact, firm=False)
    value = None if exact.has(sp.Integral) else number_at(exact, {})
    if value is None or not is_real(value):
        raise Unclear("Python could not compute the integral.")

    def height(at: mpmath.mpf) -> mpmath.mpf:
        found = number_at(function, {variable: sp.Float(at, 20)}, 20)
        if found is None or not is_real(found):
            raise Unclear("The integrand is not a real number all along the interval.")
        return mpmath.mpf(sp.re(found))

    ends = [mpmath.mpf(float(end)) for end in bounds]
    if abs(mpmath.quad(height, ends, maxdegree=5) - mpmath.mpf(sp.re(value))) > 1e-3 * (abs(value) + 1e-3):
        raise Unclear("The exact and the numerical integral do not agree.")
    return Limit(exact, exact)


def _limit(function: Expr, variable: Expr, reader: Reader, target: Expr, sides: str) -> Limit:
    """Takes the limit from each side on which the function is real."""
    limits = []
    for side in ("-" if target > 0 else "+") if target.is_infinite else sides or "-+":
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
    # Some say that there is no limit where the function exists on one side only.
    return Limit(limits[0], limits[-1], firm=len(limits) > 1 or bool(sides) or target.is_infinite)
