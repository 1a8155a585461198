"""Works out one tree of a query."""

import re
from dataclasses import replace
from fractions import Fraction
from itertools import islice

import sympy as sp
from sympy import Expr

from tabthink.check.compare import is_real
from tabthink.check.notation import split_outside
from tabthink.check.query.calculator import Calculator
from tabthink.check.query.extremes import maximum
from tabthink.check.query.facts import read_facts
from tabthink.check.query.givens import Givens, letters_in
from tabthink.check.query.operations import OF_SETS, OF_VALUES
from tabthink.check.query.parser import Phrase
from tabthink.check.query.progressions import progression, without_dots
from tabthink.check.query.properties import SETS
from tabthink.check.query.values import Convention, Misfit, Numbers, distinct, exact, whole
from tabthink.check.verdict import Unclear

_POWERS = {"squares": 2, "cubes": 3, "reciprocals": -1}
_BEFORE_A_TERM = {
    "square_root",
    "cube_root",
    "square",
    "cube",
    "reciprocal",
    "magnitude",
    "floor",
    "ceiling",
    "half",
    "twice",
}
_OF_A_SET = {"common_divisors", "common_multiples", "divisible_by_all", "divides_all"}


class Meaning:
    """The facts of a tree hold for all of it, wherever they stand."""

    def __init__(self, calculator: Calculator, convention: Convention) -> None:
        self.calculator = calculator
        self.givens = Givens(calculator, convention)
        self._convention = convention
        self._solved = False  # the conditions have had their effect

    def answer(self, tree: Phrase) -> list[Expr]:
        """What is asked for: one value, or all the members of a set."""
        phrases = list(tree.walk())
        read_facts(phrases, self)
        conditioned = [
            it
            for it in phrases
            if it.label == "narrowed" and {"such_that", "solutions"} & {p.label for p in it.walk()}
        ]
        if len(conditioned) > 1 and not all(it in conditioned[0].walk() for it in conditioned):
            raise Unclear("Python does not keep the conditions of two sets apart.", "not_understood")
        [ask] = [it for it in phrases if it.label in ("ask", "ask_all")]
        solving = any(
            it.label in ("values", "solutions", "such_that", "named", "maximum", "minimum")
            for it in ask.walk()
        )
        if ask.label == "ask_all":
            if ask.parts[0].label == "listed":
                raise Misfit
            found = distinct(self.members(ask.parts[0]))
        elif solving or not self.givens.unknowns:
            found = [self.value(ask.parts[0])]
        else:
            found = distinct(self._values_of(ask.parts[0]).members(self._convention))
            if len(found) != 1:
                raise Unclear("The conditions do not settle the value.")
        if self.givens.unknowns and not self._solved:
            raise Unclear("The question has a condition that Python does not check.", "not_understood")
        return [exact(it) for it in found]

    def value(self, tree: Phrase) -> Expr:
        label, parts, read = tree.label, tree.parts, self.calculator.read
        match label:
            case "text":
                if len(split_outside(tree.text, "[,;]")) > 1:
                    raise Misfit
                return read(tree.text)
            case "formula":
                return self.value(parts[0])
            case "written_sum" | "written_product":
                if ("+" if label == "written_sum" else "*") not in parts[0].text:
                    raise Misfit
                return self.value(parts[0])
            case "chance":
                members, wanted = self.members(parts[0]), self._narrowed(Numbers(), parts[1])
                return sp.Rational(sum(it in wanted for it in members), len(members))
            case "share":
                if not re.fullmatch(r"[0-9.]+ ?%|[0-9]+/[0-9]+|\\frac\{[0-9]+\}\{[0-9]+\}", parts[0].text):
                    raise Misfit
                return self.value(parts[0]) * self._operand(parts[1])
            case "right_side":
                named = re.fullmatch(r"(?:y|[fgh] ?\([a-z]\)) ?=([^=]+)", parts[0].text)
                if not named:
                    raise Misfit
                return read(named[1])
            case "side":
                left, _, right = re.sub(r"^[fghpP] ?\([a-z]\) ?=(?=.*[a-z])", "", parts[0].text).partition(
                    "="
                )
                left = f"{left}(x)" if left.strip() in self.calculator.functions else left
                return read(left) - read(right or "0")
            case "count":
                return sp.Integer(len(self.members(parts[0])))
            case "largest" | "smallest":
                # The least common multiple is not the least of all common multiples, which go on below zero.
                if parts[0].parts and [it.label for it in parts[0].parts[0].parts] == [
                    "",
                    "common_multiples",
                ]:
                    raise Misfit
                return self._at(self.numbers(parts[0]), 1, down=label == "largest")
            case "nth":
                return self._at(self.numbers(parts[1]), whole(self.value(parts[0])))
            case "maximum" | "minimum":
                return self._extreme(parts[0], 1 if label == "maximum" else -1)
            case "remainder" | "remainder_modulo":
                value, divisor = map(self.value, parts if label == "remainder" else parts[::-1])
                if divisor.is_number:
                    whole(value)
                return self.calculator.remainder(value, divisor)
            case "term":
                terms = [exact(read(it)) for it in split_outside(parts[1].text.strip("⦃⦄"), ",") if it != "…"]
                if len(terms) < 3 or not all(it.is_Rational for it in terms) or len(parts[0].text) > 4:
                    raise Unclear("It is not clear how the sequence goes on.", "ambiguous")
                return sp.Rational(
                    progression([Fraction(it.p, it.q) for it in terms])(int(parts[0].text) - 1)
                )
        if label in _BEFORE_A_TERM:
            return OF_VALUES[label](self._operand(parts[0]))
        if label in OF_VALUES:
            return OF_VALUES[label](*map(self.value, parts))
        if not (members := self.members(parts[0])):
            raise Unclear("Python finds no such numbers.")
        return OF_SETS[label](members)

    def members(self, tree: Phrase) -> list[Expr]:
        return self.numbers(tree).members(self._convention)

    def numbers(self, tree: Phrase) -> Numbers:
        label, parts = tree.label, tree.parts
        match label:
            case "":
                return Numbers()
            case "listed":
                return Numbers(tuple(self._listed(parts)))
            case "member" if parts[0].text.startswith("⦃"):
                return Numbers(tuple(self._listed(parts)))
            case "member" if ends := re.fullmatch(r"\[([^,]+),([^,]+)\]", parts[0].text):
                return SETS["between_inclusive"](*map(self.calculator.read, ends.groups()))
            case "narrowed":
                return self._narrowed(self.numbers(parts[0]), parts[1])
            case "qualified":
                return self._narrowed(self.numbers(parts[1]), parts[0])
            case "parts_of":
                return SETS[parts[0].label](self.value(parts[1]))
            case "having":
                return self._narrowed(SETS[parts[1].label](self.value(parts[2])), parts[0])
            case "named":
                return self._narrowed(self._solutions(parts[1].text), parts[0])
            case "values":
                return self._values_of(parts[0])
            case "solutions":
                return self._solutions(parts[0].text if len(parts) > 1 else "")
            case "roots":
                return self.roots(parts[0])
            case "perfect_squares" | "is_square":
                return SETS[label]().where(lambda it: it != 0 or self._convention("zero"))
            case "leading" | "first" | "last":
                count, numbers = whole(self.value(parts[0])), self.numbers(parts[1])
                if label == "leading" and numbers.items is None and numbers.low.is_infinite:
                    numbers &= self.numbers(Phrase("naturals"))
                found = tuple(islice(numbers.in_order(self._convention, down=label == "last"), count))
                if len(found) != count:
                    raise Misfit
                return Numbers(found)
            case "naturals":
                return Numbers(whole=True, low=sp.Integer(0 if self._convention("zero") else 1))
            case "between":
                return SETS["between_inclusive" if self._convention("ends") else "between_exclusive"](
                    *map(self.value, parts)
                )
            case "not":
                excluded = self.numbers(parts[0])
                return Numbers(whole=excluded.whole and parts[0].label != "whole").where(
                    lambda it: it not in excluded
                )
        if label in _POWERS:
            return Numbers(tuple(it ** _POWERS[label] for it in self.members(parts[0])))
        if label not in SETS:
            raise Misfit
        return SETS[label](*(self.members(parts[0]) if label in _OF_A_SET else map(self.value, parts)))

    def roots(self, equation: Phrase) -> Numbers:
        """Of a polynomial, the complex ones count."""
        givens = Givens(self.calculator, self._convention)
        givens.equate(self.value(equation))
        if len(givens.unknowns) != 1:
            raise Unclear("It is not clear what to solve for.", "ambiguous")
        return replace(givens.values_of(givens.unknowns[0]), open=frozenset({"repeated"}))

    def _operand(self, tree: Phrase) -> Expr:
        """The square root of 16 + 9 is 5 to some, and 13 to others."""
        text = tree.parts[0].text if tree.label == "formula" else ""
        if len(split_outside(text, r"[-+*÷]")) > 1 and not re.search(r"[0-9 +-]i\b", text):
            raise Unclear("It is not clear how much the words before the formula apply to.", "ambiguous")
        return self.value(tree)

    def _listed(self, parts: tuple[Phrase, ...]) -> list[Expr]:
        *first, last = parts
        listing = (first or [last])[0]
        text = (listing.parts[0] if listing.label == "formula" else listing).text
        items = split_outside(without_dots(text).strip("⦃⦄"), ",")
        values = [self.calculator.read(it) for it in items] or [self.value(listing)]
        values += [self.value(last)] if first else []
        if len(values) < 2:
            raise Misfit
        return values

    def _narrowed(self, numbers: Numbers, words: Phrase) -> Numbers:
        """`numbers` under some adjectives or clauses."""
        match words.label:
            case "all_of" | "qualified":
                labels = {it.label for it in words.walk()}
                # "Integer divisors" may take in the negative ones.
                if "negative" in numbers.open and labels & {"whole", "negative"} and "positive" not in labels:
                    raise Unclear("It is not clear whether negative divisors count.", "ambiguous")
                numbers = (
                    replace(numbers, open=numbers.open - {"negative"}) if "positive" in labels else numbers
                )
                for part in words.parts:
                    numbers = self._narrowed(numbers, part)
                return numbers
            case "distinct":
                items = numbers.items and tuple(distinct(list(numbers.items)))
                return replace(numbers, items=items)
            case "complex":
                return replace(numbers, open=numbers.open - {"complex"})
            case "such_that":
                return numbers if self._solved else numbers & self._solutions("")
        return numbers & self.numbers(words)

    def _solutions(self, name: str) -> Numbers:
        letters = letters_in(name) or self.givens.unknowns
        if len(letters) != 1 or str(letters[0]) in self.calculator.values:
            raise Unclear("It is not clear what to solve for.", "ambiguous")
        self._solved = True
        return self.givens.values_of(letters[0])

    def _values_of(self, tree: Phrase) -> Numbers:
        """Every value that `tree` takes under the conditions."""
        givens, calculator = self.givens, self.calculator
        if not givens.unknowns:
            raise Misfit
        self._solved = True
        if (
            tree.label == "formula"
            and tree.parts[0].text in map(str, givens.unknowns)
            and len(givens.unknowns) == 1
        ):
            return self._solutions(tree.parts[0].text)
        if len(givens.equations) < len(givens.unknowns) and givens.equations and not givens.listed:
            return Numbers((givens.reduced(self.value(tree)),))
        if givens.equations or len(givens.unknowns) > 1:
            points = givens.solutions()
        else:
            [letter] = givens.unknowns
            points = [{letter: it} for it in givens.values_of(letter).members(self._convention)]
        reals = [point for point in points if all(map(is_real, point.values()))]
        if reals and len(reals) < len(points) and not self._convention("complex"):
            points = reals
        found, outer, known = [], calculator.values, calculator.known
        for point in points:
            calculator.values, calculator.known = (
                outer | {str(name): it for name, it in point.items()},
                dict(known),
            )
            found.append(self.value(tree))
        calculator.values, calculator.known = outer, known
        return Numbers(tuple(distinct(found)))

    def _at(self, numbers: Numbers, place: int, *, down: bool = False) -> Expr:
        if (
            found := next(islice(numbers.in_order(self._convention, down=down), place - 1, None), None)
        ) is None:
            raise Unclear("Python finds no such number.")
        return found

    def _extreme(self, tree: Phrase, sign: int) -> Expr:
        givens = self.givens
        if (
            givens.equations
            or givens.trials
            or givens.listed
            or any(it.whole for it in givens.domains.values())
        ):
            return self._at(self._values_of(tree), 1, down=sign > 0)
        self._solved, function = True, self.value(tree)
        if not function.free_symbols:
            raise Misfit
        return sign * maximum(sign * function, givens)
