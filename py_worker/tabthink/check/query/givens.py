"""What a query gives: values, definitions and conditions; and the values of its letters that meet them."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import pairwise, permutations

import sympy as sp
from sympy import Expr

from tabthink.check.compare import Point, defined, is_real, is_zero
from tabthink.check.equations import solutions_of
from tabthink.check.formula import symbol
from tabthink.check.notation import LETTER, RELATION, split_outside
from tabthink.check.query.calculator import Calculator, Definition
from tabthink.check.query.values import Convention, Misfit, Numbers, distinct, exact, real, whole
from tabthink.check.relations import CIRCULAR, Problem, Relation, read_relations, zeros
from tabthink.check.task import Task
from tabthink.check.verdict import Unclear

_HEAD = re.compile(
    rf"({LETTER}) ?(?:\(([^()]+)\)|_ ?\{{([^{{}}]+)\}}|_ ?([0-9]+|[a-z]))|({LETTER}) ?⊛ ?({LETTER})"
)
_UNSOLVED = "Python could not be sure of all the values that meet the conditions."


@dataclass(slots=True)
class Givens:
    calculator: Calculator
    convention: Convention
    relations: list[Relation] = field(default_factory=list)
    #: Conditions that can only be tried on whole numbers: an expression, and a test of its value.
    trials: list[tuple[Expr, Callable[[Expr], bool]]] = field(default_factory=list)
    domains: dict[Expr, Numbers] = field(default_factory=dict)
    guards: list[tuple[Expr, str]] = field(default_factory=list)
    #: Points that are given outright.
    listed: list[Point] = field(default_factory=list)

    def define(self, text: str) -> bool:
        """Takes "f(x) = …", "a_1 = 3" or "a ⊛ b = …". False if `text` is no such definition."""
        left, _, body = (side.strip() for side in text.partition("="))
        if not (head := _HEAD.fullmatch(left)) or not body:
            return False
        name, inside = head[1] or "⊛", head[2] or head[3] or head[4] or f"{head[5]},{head[6]}"
        shifted = re.fullmatch(r"([a-z]) ?([-+] ?[0-9]+)", inside.strip())
        parameters = (shifted[1],) if shifted else tuple(split_outside(inside, ","))
        # x(x + 1) = 6 and a(b + 1) = 6 are equations.
        product = head[2] and len(parameters) == 1 and name not in "fghFGPQpqrst"
        # Once f is defined, f(2) = 11 is an equation, unless the definition needs a value to start from.
        rule = self.calculator.functions.get(name)
        start = rule and re.search(rf"{name} ?[(_]", rule.body) and not re.search(LETTER, inside)
        if (rule and not start) or name in parameters or product:
            return False
        if all(re.fullmatch(LETTER, it) for it in parameters):
            if not body.startswith("\\cases") and re.search(RELATION, body):
                return False
            shift = int(shifted[2].replace(" ", "")) if shifted else 0
            self.calculator.functions[name] = Definition(parameters, body, shift)
        elif re.fullmatch("[0-9, ]+", inside):
            self.calculator.known[name, tuple(map(sp.Integer, parameters))] = self.calculator.read(body)
        else:
            return False
        return True

    def assign(self, text: str) -> bool:
        """Takes "x = 3" or "A = \\matrix(…)". False if `text` gives no letter its value."""
        given = re.fullmatch(rf"({LETTER}) ?= ?([^=<>≤≥≠]+)", text)
        if not given or given[1] in self.calculator.values or "\\mod" in text:
            return False
        value = self.calculator.read(given[2])
        if not value.free_symbols:
            self.calculator.values[given[1]] = value
        return not value.free_symbols

    def relate(self, text: str) -> None:
        """Takes an equation, an inequality or a congruence."""
        if re.search(r"\bd\b.*\be\b", text):
            raise Unclear("It is not clear whether e is a letter like the others.", "ambiguous")
        read, before = self.calculator.read, len(self.calculator.guards)
        if congruence := re.fullmatch(r"([^≡=]+)[≡=]([^≡=]+?)(?:\( ?\\mod([^()]+)\)|\\mod(.+))", text):
            modulus = whole(read(congruence[3] or congruence[4]))
            self.calculator.moduli.append(modulus)
            self.trials.append(
                (
                    read(congruence[1]) - read(congruence[2]),
                    lambda it: self.calculator.remainder(it, sp.Integer(modulus)) == 0,
                )
            )
        elif text.count("=") > 1:
            self.relations += [Relation(a, "=", b) for a, b in pairwise(map(read, text.split("=")))]
        else:
            self.relations += read_relations(text, self.calculator, None)
        self.guards += [it for it in self.calculator.guards[before:] if it[0].free_symbols]

    def equate(self, difference: Expr) -> None:
        """Takes the equation `difference` = 0, which was read just now."""
        self.relations.append(Relation(difference, "=", sp.S.Zero))
        letters = difference.free_symbols
        self.guards += [
            it for it in self.calculator.guards if it[0].free_symbols and it[0].free_symbols <= letters
        ]

    def name_roots(self, letters: list[Expr], roots: list[Expr]) -> None:
        """The question does not say which root is which, so every order of them is a solution."""
        if len(letters) != len(roots) or len(roots) > 4 or self.listed:
            raise Unclear(_UNSOLVED)
        self.listed = [dict(zip(letters, order, strict=True)) for order in permutations(roots)]

    def restrict(self, letter: Expr, numbers: Numbers) -> None:
        self.domains[letter] = self.domains.get(letter, Numbers()) & numbers

    @property
    def unknowns(self) -> list[Expr]:
        sides = [side for it in self.relations for side in (it.left, it.right)] + [
            it for it, _ in self.trials
        ]
        sides += self.listed[0] if self.listed else []
        return sorted(set().union(*(side.free_symbols for side in sides)), key=str)

    @property
    def equations(self) -> list[Relation]:
        """With each equation of matrices as one for every entry."""
        differences = [it.difference for it in self.relations if it.sign == "="]
        entries = [entry for it in differences for entry in (it if isinstance(it, sp.MatrixBase) else [it])]
        return [Relation(entry, "=", sp.S.Zero) for entry in entries if entry != 0]

    def meets(self, point: Point) -> bool:
        """Whether `point` meets all the conditions but the equations."""
        return (
            all(point[name] in numbers for name, numbers in self.domains.items() if name in point)
            and all(test(exact(value.xreplace(point))) for value, test in self.trials)
            and defined(self.guards, point)
            and all(_true(it, point) for it in self.relations if it.sign != "=")
        )

    def solutions(self) -> list[Point]:
        """Every solution of the equations that meets the other conditions: complex ones too, where found."""
        equations, unknowns = self.equations, self.unknowns
        if self.listed and not equations and len(unknowns) == len(self.listed[0]):
            return list(filter(self.meets, self.listed))
        if (
            self.listed
            or not equations
            or len(unknowns) > 6
            or any(sign == "odd root" for _, sign in self.guards)
        ):
            raise Unclear(_UNSOLVED)
        if any(it.left.has(sp.floor, sp.ceiling, sp.factorial) for it in equations) or any(
            it.left.has(sp.I) and (len(unknowns) > 1 or not it.left.is_rational_function())
            for it in equations
        ):
            raise Unclear(_UNSOLVED)
        conditions = [it for it in self.relations if it.sign != "="]
        found = solutions_of(Task("solve", ""), Problem(equations, conditions, unknowns, self.guards))
        points = [{name: exact(value) for name, value in point.items()} for point in found]
        return list(filter(self.meets, points))

    def reduced(self, value: Expr) -> Expr:
        """The one number that `value` is wherever the equations hold, though they leave the letters open."""
        tops = [sp.fraction(sp.together(it.left))[0] for it in self.equations]
        if (
            tops
            and value.is_rational_function()
            and all(it.is_polynomial() and not it.has(sp.I) for it in tops)
        ):
            basis = sp.groebner(tops, *sorted({*self.unknowns, *value.free_symbols}, key=str), field=True)
            top, bottom = (basis.reduce(sp.expand(it))[1] for it in sp.fraction(sp.together(value)))
            if bottom != 0 and (ratio := sp.cancel(top / bottom)).is_number:
                return ratio
        raise Unclear(_UNSOLVED)

    def values_of(self, letter: Expr) -> Numbers:
        """The values that `letter` may take."""
        if self.equations or self.listed:
            if letter not in self.unknowns:
                raise Misfit
            values = distinct([point[letter] for point in self.solutions()])
            return Numbers(
                tuple(values + self._repeats(letter, values)), open=frozenset({"complex", "repeated"})
            )
        if set(self.unknowns) - {letter}:
            raise Unclear(_UNSOLVED)
        numbers = self.domains.get(letter, Numbers()).where(lambda value: self.meets({letter: value}))
        # Beyond the last place where an inequality can change, it is true throughout or false throughout.
        for relation in self.relations:
            if not relation.difference.has(sp.floor, sp.ceiling, sp.factorial, *CIRCULAR):
                edges = [real(it) for it in self.edges(letter, [relation.difference])] or [sp.S.Zero]
                for side, edge, step in (("low", min(edges), -1), ("high", max(edges), 1)):
                    beyond = {letter: sp.floor(edge) + 2 * step}
                    if not (defined(self.guards, beyond) and relation.true_at(beyond)):
                        numbers &= Numbers(low=edge) if side == "low" else Numbers(high=edge)
        return replace(numbers, whole=numbers.whole or bool(self.trials))

    def edges(self, letter: Expr, sides: list[Expr]) -> list[Expr]:
        """The real places where one of `sides`, or a guard, is zero."""
        sides = [it for it in sides + [guard for guard, _ in self.guards] if it.free_symbols == {letter}]
        return distinct(
            [root for side in sides for root in zeros(side, letter, self.guards) if is_real(root)]
        )

    def _repeats(self, letter: Expr, roots: list[Expr]) -> list[Expr]:
        """A double root once more, a triple root twice more, and so on."""
        if len(self.unknowns) > 1 or not self.equations:
            return []
        slope, repeats = self.equations[0].left, []
        while roots and slope.is_polynomial():
            slope = sp.diff(slope, letter)
            roots = [root for root in roots if is_zero(slope.subs(letter, root))]
            repeats += roots
        return repeats


def _true(relation: Relation, point: Point) -> bool:
    """As `Relation.true_at`, but quick for fractions."""
    value = relation.difference.xreplace(point)
    if not value.is_Rational:
        return relation.true_at(point)
    return relation.sign in ("≤≥" if value == 0 else "≠>≥" if value > 0 else "≠<≤")


def letters_in(text: str) -> list[Expr]:
    if re.search("[ei]", text):
        raise Unclear("Python reads e and i as constants.", "ambiguous")
    return [symbol(name) for name in re.findall(LETTER, text)]
