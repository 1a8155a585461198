"""Formulas in the wider notation of a query: defined functions, floors, sums, other bases, points and matrices."""

import re
from dataclasses import dataclass, field
from fractions import Fraction
from functools import reduce
from itertools import pairwise
from operator import add, mul

import mpmath
import sympy as sp
from sympy import Expr

from tabthink.check.compare import is_zero
from tabthink.check.formula import Reader
from tabthink.check.grammar import Node, branches, tokens
from tabthink.check.notation import split_outside
from tabthink.check.query import operations
from tabthink.check.query.progressions import MAX_TERMS, without_dots
from tabthink.check.query.values import Misfit, exact, whole
from tabthink.check.relations import read_relations
from tabthink.check.verdict import Unclear

IN_A_BASE = (
    r"(?<![\w.])([0-9][0-9A-F]*|[A-F][0-9A-F]+)(?:\.([0-9A-F]+))? ?_ ?(?:\{([0-9]{1,2})\}|([0-9]{1,2}))"
)
_SERIES = re.compile(r"([ΣΠ]) ?_ ?\{([a-z]) ?=([^{}]+)\} ?\^ ?(\{(?:[^{}]|\{[^{}]*\})+\}|[0-9]+|[a-z∞])")
_MODULUS = r"([0-9]+|[a-z]|\{[^{}]+\})"
_CALLS = {
    "\\gcd": operations.OF_SETS["gcd"],
    "\\lcm": operations.OF_SETS["lcm"],
    "\\max": operations.largest,
    "\\min": operations.smallest,
}
_MAX_CALLS = 5000


@dataclass(frozen=True, slots=True)
class Definition:
    """f(n + 1) = body has the parameter n and the shift 1."""

    parameters: tuple[str, ...]
    body: str
    shift: int = 0


@dataclass(slots=True)
class Calculator(Reader):
    functions: dict[str, Definition] = field(default_factory=dict)
    #: The values that are given or were found, such as f(1) = 3, by function and arguments.
    known: dict[tuple[str, tuple[Expr, ...]], Expr] = field(default_factory=dict)
    #: Those that a remainder was taken by. An answer may be congruent to the remainder, and not equal.
    moduli: list[int] = field(default_factory=list)
    max_digits: int = 20_000
    calls: int = 0

    def read(self, text: str) -> Expr:
        if "\\mod" in text:
            modular = re.fullmatch(rf"(.+?)(?:\( ?\\mod ?{_MODULUS} ?\)|\\mod ?{_MODULUS}) ?", text)
            # 1/2 mod 3 is 2 in number theory, and 0.5 in a program.
            if not modular or not (self.read(modular[1]).is_Integer or re.search(r"\^ ?\{-", text)):
                raise Unclear("It is not clear what the remainder is taken of.", "ambiguous")
            return self.remainder(self.read(modular[1]), self.read(modular[2] or modular[3]))
        if text.rstrip().endswith("…") and "," not in text:
            return self._geometric_series(text)
        text = re.sub(IN_A_BASE, lambda it: f"({from_base(it[1], it[2] or '', int(it[3] or it[4]))})", text)
        text = _series_as_calls(without_dots(text))
        for name in self.names():
            text = re.sub(rf"(?<![a-z\\]){name} ?\^ ?\{{-1\}} ?(?=\()", rf"\\inverse{{{name}}}", text)
            text = re.sub(
                rf"(?<![a-z\\]){name} ?_ ?(?:\{{([^{{}}]+)\}}|([0-9]+|[a-z]))", rf"{name}(\1\2)", text
            )
        return Reader.read(self, text)

    def names(self) -> set[str]:
        """The letters that stand for functions or sequences."""
        return {*self.functions, *(name for name, _ in self.known)} - {"⊛"}

    def remainder(self, value: Expr, modulus: Expr) -> Expr:
        if modulus.is_number:
            self.moduli.append(whole(modulus))
        return operations.remainder(value, modulus)

    def _build(self, node: Node) -> Expr:
        parts, marks = branches(node), tokens(node)
        match node.data:
            case "sum" if not any(tokens(it) == ["%"] for it in node.find_data("marked")):
                terms = zip(["+", *marks], map(self.build, parts), strict=True)
                return reduce(add, (term if sign == "+" else -term for sign, term in terms))
            case "term" if "*" in marks and any(
                isinstance(self.build(it), sp.MatrixBase) for it in parts[:1]
            ):
                return reduce(_times, map(self.build, parts)) if set(marks) == {"*"} else _no_reading()
            case "chain":
                return reduce(mul, self._operands(self._with_calls(parts)))
            case "tuple":
                return sp.ImmutableMatrix([self.build(part) for part in parts])
            case "floor" | "ceiling":
                return operations.OF_VALUES[str(node.data)](self.build(parts[0]))
            case "norm":
                return operations.magnitude(self.build(parts[0]))
            case "bars":
                inner = self.build(parts[0])
                if isinstance(inner, sp.MatrixBase):
                    return inner.det() if inner.is_square else operations.magnitude(inner)
                return sp.Abs(inner)
            case "custom":
                if any(len(branches(side)) > 1 or len(branches(branches(side)[0])) > 1 for side in parts):
                    raise Unclear("It is not clear how much the defined operation takes in.", "ambiguous")
                return self._apply("⊛", tuple(map(self.build, parts)))
            case "call":
                return self._command_call(marks[0], parts)
        return Reader._build(self, node)

    def _with_calls(self, items: list[Node]) -> list[Node]:
        """`items` with each f(…) made one item, so that f(2)^2 is the square of f(2)."""
        joined: list[Node] = []
        for item in items:
            last = joined[-1] if joined else None
            inverse = last is not None and tokens(last) == ["\\inverse"] and len(last.children) == 2
            if last is None or not (inverse or (last.data == "letter" and tokens(last)[0] in self.names())):
                joined.append(item)
                continue
            call = Node("call", [*last.children, _innermost(item)])
            joined[-1] = _around(item, call)
        return joined

    def _command_call(self, name: str, parts: list[Node]) -> Expr:
        nodes = branches(parts[-1]) if parts[-1].data in ("tuple", "group") else _no_reading()
        if name in ("\\sum", "\\prod", "\\series"):
            return self._series(name, nodes)
        arguments = tuple(map(self.build, nodes))
        if name in _CALLS and len(arguments) > 1:
            return _CALLS[name](list(arguments))
        if name == "\\matrix":
            rows = [list(row) if isinstance(row, sp.MatrixBase) else [row] for row in arguments]
            return sp.ImmutableMatrix(rows)
        if name == "\\inverse":
            return self._invert(str(self.build(parts[0])), *arguments)
        if name in ("\\det", "\\overline"):
            return operations.OF_VALUES["determinant" if name == "\\det" else "conjugate"](*arguments)
        return self._apply(name, arguments)

    def _with(self, values: dict[str, Expr], formula: str | Node) -> Expr:
        outer, self.values = self.values, self.values | values
        try:
            return self._piece(formula) if isinstance(formula, str) else self.build(formula)
        finally:
            self.values = outer

    def _apply(self, name: str, arguments: tuple[Expr, ...]) -> Expr:
        arguments = tuple(map(exact, arguments))
        if (name, arguments) in self.known:
            return self.known[name, arguments]
        self.calls += 1
        definition = self.functions.get(name)
        if definition is None or len(arguments) != len(definition.parameters) or self.calls > _MAX_CALLS:
            raise Unclear(f"Python cannot work out {name} from what is given.", "not_understood")
        shifted = (it - definition.shift if definition.shift else it for it in arguments)
        value = exact(self._with(dict(zip(definition.parameters, shifted, strict=True)), definition.body))
        if value.is_number:
            self.known[name, arguments] = value
        return value

    def _piece(self, body: str) -> Expr:
        """The value of a function's body, which may be \\cases(value, condition, value, condition…)."""
        if not body.startswith("\\cases"):
            return self.read(body)
        cells = [cell[1:-1] for cell in split_outside(body[len("\\cases(") : -1], ",")]
        for value, condition in zip(cells[::2], cells[1::2], strict=True):
            relations = read_relations(condition.strip(), self, None)
            if not all(it.difference.is_number for it in relations):
                raise Unclear("Python works out a function with cases at numbers only.")
            if all(it.true_at({}) for it in relations):
                return self.read(value)
        raise Unclear("No case of the function applies.")

    def _invert(self, name: str, value: Expr) -> Expr:
        unknown = sp.Dummy(real=True)
        top = sp.fraction(sp.cancel(self._apply(name, (unknown,)) - value))[0]
        roots = sp.solve(top, unknown) if top.is_polynomial(unknown) else []
        if len(roots) != 1 or (sp.degree(top, unknown) > 1 and not roots[0].is_Rational):
            raise Unclear("Python cannot be sure of the inverse function.")
        return roots[0]

    def _series(self, name: str, nodes: list[Node]) -> Expr:
        letter = str(next(nodes[0].scan_values(lambda _: True)))
        low = whole(self.build(nodes[1]))
        if name == "\\series":
            index = sp.Dummy(integer=True, positive=True)
            term = self._with({letter: index + low - 1}, nodes[2])
            total = sp.summation(term, (index, 1, sp.oo))
            if total.has(sp.Sum) or not (total.is_number and total.is_finite):
                raise Unclear("Python could not sum the series.")
            numeric = mpmath.nsum(
                lambda n: mpmath.mpmathify(term.subs(index, int(n)).evalf(40)), [1, mpmath.inf]
            )
            if abs(complex(total) - complex(numeric)) > 1e-6:
                raise Unclear("The exact and the numerical sum do not agree.")
            return total
        indexes = range(low, whole(self.build(nodes[2])) + 1)
        if not 0 < len(indexes) <= MAX_TERMS:
            raise Unclear(f"Python adds up to {MAX_TERMS:,} terms.", "too_large")
        terms = [self._with({letter: sp.Integer(index)}, nodes[3]) for index in indexes]
        return sp.Add(*terms) if name == "\\sum" else sp.Mul(*terms)

    def _geometric_series(self, text: str) -> Expr:
        terms = [self.read(it) for it in split_outside(text.rstrip("… +-"), r"\+|(?<![\^*/+])(?=-)")]
        ratios = [exact(b / a) for a, b in pairwise(terms)]
        if len(ratios) < 2 or not all(is_zero(it - ratios[0]) for it in ratios) or abs(ratios[0]) >= 1:
            raise Unclear("It is not clear what the dots stand for.", "ambiguous")
        return terms[0] / (1 - ratios[0])


def from_base(digits: str, decimals: str, base: int) -> Fraction:
    """The value of a numeral in `base`."""
    if not 2 <= base <= 36 or any(int(digit, 36) >= base for digit in digits + decimals):
        raise Unclear(f"{digits} is not a numeral in base {base}.", "not_understood")
    return Fraction(int(digits + decimals, base), base ** len(decimals))


def _series_as_calls(text: str) -> str:
    """Σ_{k=1}^{9} k^2 as \\sum(k, 1, 9, k^2). The last sign is done first, since it may be inside another."""
    while signs := list(_SERIES.finditer(text)):
        sign, depth = signs[-1], 0
        for end in range(sign.end(), len(text) + 1):
            char = text[end : end + 1] or ")"
            depth += (char in "([{⌊⌈") - (char in ")]}⌋⌉")
            if depth < 0 or (not depth and char in "+-" and text[sign.end() : end].strip()[-1:] not in "^*/"):
                break
        if depth == 0 and not re.match(r". ?\\(?:sum|prod|series)", text[end:]):
            raise Unclear("It is not clear where the sum's term ends.", "ambiguous")
        if "∞" in sign[4] and sign[1] == "Σ":
            call = f"\\series({sign[2]}, {sign[3]}"
        else:
            call = ("\\sum" if sign[1] == "Σ" else "\\prod") + f"({sign[2]}, {sign[3]}, {sign[4]}"
        text = f"{text[: sign.start()]}{call}, {text[sign.end() : end]}){text[end:]}"
    return text


def _innermost(item: Node) -> Node:
    return _innermost(branches(item)[0]) if item.data in ("raised", "marked") else item


def _around(item: Node, core: Node) -> Node:
    """`core` with the powers and marks that `item` has."""
    if item.data not in ("raised", "marked"):
        return core
    return Node(item.data, [_around(branches(item)[0], core), *item.children[1:]])


def _times(a: Expr, b: Expr) -> Expr:
    if all(isinstance(it, sp.MatrixBase) and it.cols == 1 for it in (a, b)):
        raise Unclear("It is not clear whether the dot or the cross product is meant.", "ambiguous")
    return a * b


def _no_reading() -> list[Node]:
    raise Misfit
