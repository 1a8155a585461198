"""Works out the parts of a query that stand for sets of numbers."""

import re
from abc import ABC, abstractmethod
from dataclasses import replace
from itertools import islice

import sympy as sp
from sympy import Expr

from tabthink.check.compare import is_real
from tabthink.check.notation import split_outside
from tabthink.check.query.calculator import Calculator
from tabthink.check.query.givens import Givens, letters_in
from tabthink.check.query.parser import Phrase
from tabthink.check.query.progressions import without_dots
from tabthink.check.query.properties import SETS
from tabthink.check.query.values import Convention, Misfit, Numbers, distinct, whole
from tabthink.check.verdict import Unclear

_REACH_OF_NOT = "It is not clear how much “not” applies to."
_POWERS = {"squares": 2, "cubes": 3, "reciprocals": -1}
_OF_A_SET = {"common_divisors", "common_multiples", "divisible_by_all", "divides_all"}


class Sets(ABC):
    def __init__(self, calculator: Calculator, convention: Convention) -> None:
        self.calculator = calculator
        self.givens = Givens(calculator, convention)
        self._convention = convention
        self._solved = False  # the conditions have had their effect

    @abstractmethod
    def value(self, tree: Phrase) -> Expr:
        """Sets and values are parts of each other."""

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
                count, numbers = whole(self.value(parts[0])), self._by_size(parts[1])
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
            case "counted":
                members = distinct(self.members(parts[1]))
                if len(members) != self.value(parts[0]):
                    raise Misfit
                return Numbers(tuple(members))
            case "powers":
                return SETS[label](self.value(parts[0])).where(lambda it: it != 1 or self._convention("zero"))
            case "either":
                first, second = map(self.numbers, parts)
                return Numbers(whole=first.whole and second.whole).where(
                    lambda it: it in first or it in second
                )
            case "not":
                excluded = self.numbers(parts[0])
                if parts[0].label in ("divisible_by_one", *_OF_A_SET):
                    raise Unclear(_REACH_OF_NOT, "ambiguous")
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

    def _by_size(self, tree: Phrase) -> Numbers:
        """A set whose first member is its smallest. That of 531's digits is not."""
        if any(
            it.label in ("digits", "coefficients", "coordinates", "listed", "roots") for it in tree.walk()
        ):
            raise Unclear("It is not clear in which order the numbers are counted.", "ambiguous")
        return self.numbers(tree)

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
                if words.parts[0].label == "not" and len(words.parts) > 1:
                    raise Unclear(_REACH_OF_NOT, "ambiguous")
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
