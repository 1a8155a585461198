"""What a question gives: values, definitions and conditions; and the values of its letters that meet them."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import pairwise

import sympy as sp
from sympy import Expr

from tabthink.check.maths.calculator import Calculator
from tabthink.check.maths.compare import Point, defined, is_real, is_zero
from tabthink.check.maths.formula import symbol
from tabthink.check.maths.relations import Relation, read_relations
from tabthink.check.maths.solving import CIRCULAR, solutions_of, zeros
from tabthink.check.maths.values import Convention, Misfit, Numbers, distinct, exact, real
from tabthink.check.notation.spelling import LETTER, split_outside
from tabthink.check.verdict import Unclear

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

    def define(self, text: str) -> bool:
        """Takes "f(x) = …". False if `text` is no such definition: once f is defined, f(2) = 11 is an equation."""
        defined = re.fullmatch(rf"([fghFGPQpq]) ?\(({LETTER}(?:, ?{LETTER})*)\) ?= ?([^=<>≤≥≠]+)", text)
        if not defined or defined[1] in (*self.calculator.functions, *defined[2]):
            return False
        self.calculator.functions[defined[1]] = split_outside(defined[2], ","), defined[3]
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
            left, right, modulus = map(read, (congruence[1], congruence[2], congruence[3] or congruence[4]))
            self.trials.append((left - right, lambda it: self.calculator.remainder(it, modulus) == 0))
        elif text.count("=") > 1:
            self.relations += [Relation(a, "=", b) for a, b in pairwise(map(read, text.split("=")))]
        else:
            self.relations += read_relations(text, self.calculator, None)
        self.guards += [it for it in self.calculator.guards[before:] if it[0].free_symbols]

    def equate(self, difference: Expr) -> None:
        """Takes the equation `difference` = 0, which was read just now."""
        self.relations.append(Relation(difference, "=", sp.S.Zero))
        letters = difference.free_symbols
        self.guards += [it for it in self.calculator.guards if set() < it[0].free_symbols <= letters]

    def restrict(self, letter: Expr, numbers: Numbers) -> None:
        self.domains[letter] = self.domains.get(letter, Numbers()) & numbers

    @property
    def unknowns(self) -> list[Expr]:
        sides = [side for it in self.relations for side in it.sides] + [it for it, _ in self.trials]
        return sorted(set().union(*(side.free_symbols for side in sides)), key=str)

    @property
    def equations(self) -> list[Relation]:
        """With an equation of matrices as one for each entry, and without those that always hold."""
        differences = [it.difference for it in self.relations if it.sign == "="]
        entries = [entry for it in differences for entry in (it if isinstance(it, sp.MatrixBase) else [it])]
        unsolved = [it for it in entries if not it.is_rational_function() or sp.cancel(it) != 0]
        return [Relation(entry, "=", sp.S.Zero) for entry in unsolved]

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
        stepped = any(it.left.has(sp.floor, sp.ceiling, sp.factorial) for it in equations)
        plain = len(unknowns) == 1 and all(it.left.is_rational_function() for it in equations)
        unreal = not plain and any(it.left.has(sp.I) for it in equations)
        if stepped or unreal or not equations or len(unknowns) > 6:
            raise Unclear(_UNSOLVED)
        conditions = [it for it in self.relations if it.sign != "="]
        inverse = any(it.left.has(sp.asin, sp.acos, sp.atan) for it in equations)
        if inverse and any(abs(n) >= 10 for it in equations for n in it.left.atoms(sp.Integer)):
            raise Unclear("It is not clear whether the angle is in degrees.", "ambiguous")
        found = solutions_of([it.left for it in equations], unknowns, conditions, self.guards)
        points = [{name: exact(value) for name, value in point.items()} for point in found]
        return list(filter(self.meets, points))

    def values_of(self, letter: Expr) -> Numbers:
        """The values that `letter` may take."""
        if self.equations:
            if letter not in self.unknowns:
                raise Misfit
            values = distinct([point[letter] for point in self.solutions()])
            values += self._repeats(letter, values)
            return Numbers(tuple(values), open=frozenset({"complex", "repeated"}))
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
        roots = [root for side in sides for root in zeros(side, letter, self.guards)]
        return distinct(list(filter(is_real, roots)))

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
