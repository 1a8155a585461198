"""Builds a SymPy expression from a syntax tree, and refuses what is ambiguous or huge. SymPy parses no text."""

from dataclasses import dataclass, field
from fractions import Fraction
from itertools import pairwise

import sympy as sp
from sympy import Expr

from tabthink.check.notation.syntax import Node, ambiguous, base_of, branches, parse, tokens, unwrapped
from tabthink.check.verdict import Unclear

MAX_DIGITS = 1000
_MAX_DEGREE = 200
_TOO_LARGE = f"The calculation is too large to check: the limit is {MAX_DIGITS:,} digits."
_CONSTANTS = {"e": sp.E, "i": sp.I, "π": sp.pi}
_CIRCULAR = {"sin": sp.sin, "cos": sp.cos, "tan": sp.tan, "cot": sp.cot, "sec": sp.sec, "csc": sp.csc}
_INVERSE = {"arcsin": sp.asin, "arccos": sp.acos, "arctan": sp.atan}
_HYPERBOLIC = {"sinh": sp.sinh, "cosh": sp.cosh, "tanh": sp.tanh}


def symbol(name: str) -> Expr:
    """The variable that the letter `name` stands for."""
    return sp.Symbol(name, real=True)


@dataclass(slots=True)
class Reader:
    """Reads formulas, with `values` in place of their letters. A bare log is natural, and angles are in radians.

    SymPy cancels x/x and sqrt(x)^2 on sight, so `guards` keeps where the formulas read so far are defined:
    each is an expression and the relation to 0 that it must have.
    """

    values: dict[str, Expr] = field(default_factory=dict)
    guards: list[tuple[Expr, str]] = field(default_factory=list)
    max_digits: int = MAX_DIGITS

    def read(self, text: str) -> Expr:
        """The finite value of one expression. Raises Unclear otherwise."""
        return self.build(parse(text))

    def bound(self, text: str) -> Expr:
        """Like `read`, but also takes ±∞."""
        infinite = {"∞": sp.oo, "+∞": sp.oo, "-∞": -sp.oo}.get(text.strip("{} ").replace(" ", ""))
        return self.read(text) if infinite is None else infinite

    def build(self, node: Node) -> Expr:
        """The value of any node but a function's head."""
        value = self._build(node)
        if value.has(sp.zoo, sp.nan, sp.oo, -sp.oo):
            raise Unclear("The expression is undefined, as in a division by zero.")
        if any(max(abs(n.p), n.q).bit_length() > self.max_digits * 3.33 for n in value.atoms(sp.Rational)):
            raise Unclear(_TOO_LARGE, "too_large")
        return value

    def _build(self, node: Node) -> Expr:
        parts, marks = branches(node), tokens(node)
        match node.data:
            case "number":
                return sp.Rational(*Fraction(marks[0]).as_integer_ratio())
            case "letter":
                return self.values.get(marks[0], _CONSTANTS.get(marks[0], symbol(marks[0])))
            case "sum":
                percents = [any(tokens(it) == ["%"] for it in term.find_data("marked")) for term in parts]
                if any(percents) and not all(percents):
                    raise ambiguous("a percentage of what?")
                terms = zip(["+", *marks], map(self.build, parts), strict=True)
                return sp.Add(*(term if sign == "+" else -term for sign, term in terms))
            case "term":
                return self._term(parts, marks)
            case "chain":
                return sp.Mul(*self._operands(parts))
            case "applied":
                return self._call(parts[0], parts[1:])
            case "mixed":
                whole, part = map(self.build, parts)
                if not (whole.is_Integer and 0 < part < 1):
                    raise ambiguous("a mixed number or a product?")
                return whole + part
            case "raised":
                return self._power(self.build(parts[0]), self.build(parts[1]))
            case "marked":
                return self._marked(self.build(parts[0]), marks[0])
            case "bars":
                return sp.Abs(self.build(parts[0]))
            case "command":
                return self._command(marks[0], self.build(parts[0]), self.build(parts[1]))
            case "signed" | "exponent" | "height" | "group":
                return -self.build(parts[0]) if marks == ["-"] else self.build(parts[0])
        raise Unclear("Python does not read that notation here.", "not_understood")

    def _term(self, parts: list[Node], marks: list[str]) -> Expr:
        value = self.build(parts[0])
        for index, mark in enumerate(marks):
            operand = self.build(parts[index + 1])
            if mark == "*":
                value *= operand
                continue
            above, below = (branches(branches(part)[0]) for part in parts[index : index + 2])
            repeated = index and "/" in (mark, marks[index - 1]) and marks[index - 1] != "*"
            if len(below) > 1 or repeated:
                raise ambiguous("how much is under the division sign?")
            if mark == "/" and operand.is_number and _may_take_fraction(above, below):
                raise ambiguous("is the fraction inside the power or function?")
            value *= self._power(operand, sp.S.NegativeOne)
        return value

    def _operands(self, items: list[Node]) -> list[Expr]:
        """The factors of a product that is written with no signs."""
        for item, following in pairwise(items):
            _refuse_doubtful_pair(item, following)
        return [self.build(item) for item in items]

    def _call(self, head: Node, items: list[Node]) -> Expr:
        name, extras = tokens(head)[0], {it.data == "height": self.build(it) for it in branches(head)}
        base, height = extras.get(False), extras.get(True, sp.S.One)
        if items[0].data == "raised" and base_of(items[0]).data == "group":
            if name in ("ln", "log", "lg") or height != 1:
                raise ambiguous("is the power inside the function?")
            outer = self.build(branches(items[0])[1])
            return self._power(self._call(head, [base_of(items[0])]), outer)
        argument = sp.Mul(*map(self.build, items))
        if height == -1 and "arc" + name in _INVERSE:
            name, height = "arc" + name, sp.S.One
        if not (height.is_Integer and height > 0) or (base is not None and name != "log"):
            raise ambiguous("a mark on a function")
        if name in _CIRCULAR:
            # A numeral with no unit has been given one by `readings`. A number that was computed has not.
            inside = unwrapped(branches(items[0])[0]) if items[0].data == "group" else items[0]
            if argument.is_Rational and argument != 0 and (len(items) > 1 or inside.data != "number"):
                raise ambiguous("degrees or radians?")
            value = _CIRCULAR[name](argument)
        elif name in ("ln", "log", "lg"):
            base = (sp.Integer(10) if name == "lg" else sp.E) if base is None else base
            if any(it.is_number and not it.is_positive for it in (argument, base)):
                raise Unclear("The logarithm is not a real number.")
            self.guards += [(argument, ">"), (base, ">"), (base - 1, "≠")]
            value = sp.log(argument, base)
        elif name in _HYPERBOLIC:
            self._power(sp.E, argument)  # for its limits on size
            value = _HYPERBOLIC[name](argument)
        elif name in _INVERSE:
            value = _INVERSE[name](argument)
        elif name == "exp":
            value = self._power(sp.E, argument)
        elif name == "abs":
            value = sp.Abs(argument)
        else:
            value = self._power(argument, sp.Rational(1, 2 if name == "sqrt" else 3))
        return self._power(value, height)

    def _power(self, base: Expr, exponent: Expr) -> Expr:
        if exponent == 1:
            return base
        if isinstance(base, sp.MatrixBase):
            if not (exponent.is_Integer and abs(exponent) <= 5000):
                raise Unclear(_TOO_LARGE, "too_large")
            return base**exponent
        if base == 0 and exponent == 0:
            raise Unclear("0^0 has no agreed value.")
        if exponent.is_number:
            # The coefficients of a power of a sum grow as fast as a power of its numbers does.
            sizes = [
                abs(base) if base.is_number else 1,
                *(max(abs(n.p), n.q) for n in base.atoms(sp.Rational)),
            ]
            digits = abs(exponent).evalf() * sp.log(max(abs(sp.N(size)) for size in [*sizes, 1]), 10).evalf()
            if digits > self.max_digits or abs(exponent).evalf() > (10**6 if base.is_number else _MAX_DEGREE):
                raise Unclear(_TOO_LARGE, "too_large")
        elif any(
            not (it.exp if it.is_Pow else it.args[0]).is_number
            for it in exponent.atoms(sp.Pow, sp.exp, sp.sinh, sp.cosh)
        ) or any(abs(n) > 10**4 for n in exponent.atoms(sp.Rational)):
            raise Unclear(_TOO_LARGE, "too_large")
        if exponent.is_nonpositive:
            self.guards.append((base, "≠"))
        if exponent.is_Rational and not exponent.is_Integer:
            if exponent.q % 2 and base.is_number and base.is_negative:
                return (-1) ** (exponent.p % 2) * (-base) ** exponent
            self.guards.append((base, "odd root" if exponent.q % 2 else "≥"))
        return base**exponent

    def _marked(self, value: Expr, mark: str) -> Expr:
        if mark != "!":
            return value / 100 if mark == "%" else value * sp.pi / 180
        if not value.is_number and value.is_polynomial() and sp.total_degree(value) == 1:
            self.guards.append((value, "≥"))
            return sp.factorial(value)
        if not (value.is_Integer and value >= 0):
            raise Unclear("Only the factorial of a whole number is checked.")
        if value > max(MAX_DIGITS, self.max_digits // 4):
            raise Unclear(_TOO_LARGE, "too_large")
        return sp.factorial(value)

    def _command(self, name: str, first: Expr, second: Expr) -> Expr:
        if name == "\\root":
            return self._power(second, 1 / first)
        if name == "\\binom":
            return self._marked(first, "!") / self._marked(second, "!") / self._marked(first - second, "!")
        return first * self._power(second, sp.S.NegativeOne)


def _may_take_fraction(above: list[Node], below: list[Node]) -> bool:
    """Whether a/b could end a bare exponent or argument, as in x^1/2, 8^2/3 and sin π/6."""
    last = above[-1]
    if last.data == "raised" and below[0].data == "number":
        exponent = branches(last)[1]
        bare = branches(exponent)[0]
        constant = base_of(last).data == "number" or tokens(base_of(last)) == ["e"]
        if bare.data != "group" and (constant or tokens(exponent) == ["-"] or tokens(bare) == ["1"]):
            return True
    if last.data != "applied" or below[0].data == "applied":
        return False
    head, argument, *_ = branches(last)
    return tokens(head)[0] != "sqrt" and argument.data not in ("group", "bars")


def _refuse_doubtful_pair(item: Node, following: Node) -> None:
    if base_of(following).data in ("number", "mixed") and item.data not in ("group", "command"):
        raise ambiguous("a number follows with no operator")
    if item.data == "letter" and base_of(following).data == "group":
        inside = unwrapped(branches(base_of(following))[0])
        if tokens(item)[0] in "fghFGP" or inside.data in ("number", "letter"):
            raise ambiguous("a function or a product?", "not_understood")
    if item.data == "raised" and base_of(following).data == "letter":
        constant = base_of(item).data == "number" or tokens(base_of(item)) == ["e"]
        if constant and branches(branches(item)[1])[0].data != "group":
            raise ambiguous("where does the exponent end?")
