"""Reads formulas in the wider notation of a question: defined functions, floors, other bases, points and matrices."""

import re
from dataclasses import dataclass, field
from fractions import Fraction
from functools import reduce
from operator import add, mul

import sympy as sp
from sympy import Expr

from tabthink.check.maths.formula import Reader
from tabthink.check.maths.operations import OF_SETS, OF_VALUES, remainder
from tabthink.check.maths.progressions import without_dots
from tabthink.check.maths.values import Misfit, exact, whole
from tabthink.check.notation.syntax import Node, base_of, branches, tokens
from tabthink.check.verdict import Unclear

IN_A_BASE = r"(?<![\w.])([0-9][0-9A-F]*|[A-F][0-9A-F]+)(?:\.([0-9A-F]+))? ?_ ?\{?([0-9]{1,2})(?:(?<=\{.)\}|(?<=\{..)\})?"
_MODULUS = r"([0-9]+|[a-z]|\{[^{}]+\})"
_OF_LISTS = {"\\gcd": "gcd", "\\lcm": "lcm", "\\max": "largest", "\\min": "smallest"}
_MAX_CALLS = 200


@dataclass(slots=True)
class Calculator(Reader):
    #: The parameters and the formula of each function that the question defines.
    functions: dict[str, tuple[list[str], str]] = field(default_factory=dict)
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
        text = re.sub(IN_A_BASE, lambda it: f"({from_base(it[1], it[2] or '', int(it[3]))})", text)
        return Reader.read(self, without_dots(text))

    def remainder(self, value: Expr, modulus: Expr) -> Expr:
        if modulus.is_number:
            self.moduli.append(whole(modulus))
        return remainder(value, modulus)

    def _build(self, node: Node) -> Expr:
        parts, marks = branches(node), tokens(node)
        match node.data:
            case "sum" if not any(tokens(it) == ["%"] for it in node.find_data("marked")):
                terms = zip(["+", *marks], map(self.build, parts), strict=True)
                return reduce(add, (term if sign == "+" else -term for sign, term in terms))
            case "term" if set(marks) == {"*"}:
                return reduce(OF_VALUES["times"], map(self.build, parts))
            case "chain":
                return reduce(mul, self._operands(self._with_calls(parts)))
            case "tuple":
                return sp.ImmutableMatrix([self.build(part) for part in parts])
            case "floor" | "ceiling" | "bars":
                return OF_VALUES[str(node.data)](self.build(parts[0]))
            case "call" if parts[0].data in ("tuple", "group"):
                return self._called(marks[0], [self.build(it) for it in branches(parts[0])])
        return Reader._build(self, node)

    def _with_calls(self, items: list[Node]) -> list[Node]:
        """`items` with each f(…) made one item, so that f(2)^2 is the square of f(2)."""
        joined: list[Node] = []
        for item in items:
            if joined and joined[-1].data == "letter" and tokens(joined[-1])[0] in self.functions:
                joined[-1] = _around(item, Node("call", [*joined[-1].children, base_of(item)]))
            elif base_of(item) is not item and set(tokens(base_of(item))) & set(self.functions):
                raise Unclear("It is not clear what a power of a function is.", "ambiguous")
            else:
                joined.append(item)
        return joined

    def _called(self, name: str, arguments: list[Expr]) -> Expr:
        if name in _OF_LISTS and len(arguments) > 1:
            return OF_SETS[_OF_LISTS[name]](arguments)
        if name == "\\matrix":
            return sp.ImmutableMatrix([[*it] if isinstance(it, sp.MatrixBase) else [it] for it in arguments])
        if name == "\\det":
            return OF_VALUES["determinant"](*arguments)
        parameters, formula = self.functions.get(name, ([], ""))
        self.calls += 1
        if len(arguments) != len(parameters) or self.calls > _MAX_CALLS:
            raise Misfit
        outer = self.values
        self.values = outer | dict(zip(parameters, map(exact, arguments), strict=True))
        value, self.values = exact(self.read(formula)), outer
        return value


def from_base(digits: str, decimals: str, base: int) -> Fraction:
    """The value of a numeral in `base`."""
    if not 2 <= base <= 36 or any(int(digit, 36) >= base for digit in digits + decimals):
        raise Unclear(f"{digits} is not a numeral in base {base}.", "not_understood")
    return Fraction(int(digits + decimals, base), base ** len(decimals))


def _around(item: Node, core: Node) -> Node:
    """`core` with the powers and marks that `item` has."""
    if item.data not in ("raised", "marked"):
        return core
    return Node(item.data, [_around(branches(item)[0], core), *item.children[1:]])
