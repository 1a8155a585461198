"""Works out the parts of a question that stand for sets of numbers."""

import re
from abc import ABC, abstractmethod
from dataclasses import replace
from itertools import islice

import sympy as sp
from sympy import Expr

from tabthink.check.maths.calculator import Calculator
from tabthink.check.maths.compare import is_real
from tabthink.check.maths.givens import Givens, letters_in
from tabthink.check.maths.operations import OF_VALUES
from tabthink.check.maths.progressions import without_dots
from tabthink.check.maths.properties import SETS
from tabthink.check.maths.values import Convention, Misfit, Numbers, distinct, whole
from tabthink.check.notation.spelling import split_outside
from tabthink.check.question.parser import Phrase
from tabthink.check.verdict import Unclear

_REACH_OF_NOT = "It is not clear how much “not” applies to."
_OF_A_SET = {"common_divisors", "common_multiples", "divisible_by_all", "divides_all"}


class Sets(ABC):
    def __init__(self, calculator: Calculator, convention: Convention) -> None:
        self.calculator = calculator
        self.givens = Givens(calculator, convention)
        self.convention = convention
        #: The conditions of the question have been used. A question that never uses them is not understood.
        self.solved = False
        #: The letter that was last solved for, and the givens that it was solved under.
        self.unknown: tuple[Expr, Givens] | None = None

    @abstractmethod
    def value(self, tree: Phrase) -> Expr:
        """Sets and values are parts of each other."""

    def members(self, tree: Phrase) -> list[Expr]:
        return self.numbers(tree).members(self.convention)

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
                return self.narrowed(self.numbers(parts[0]), parts[1])
            case "qualified":
                return self.narrowed(self.numbers(parts[1]), parts[0])
            case "parts_of" | "having":
                *words, noun, value = parts
                found = SETS[noun.label](self.value(value))
                # In Britain, 1 is no proper factor.
                if noun.label == "proper_divisors" and "factor" in str(noun.words) and self.convention("one"):
                    found = found.where(lambda it: it != 1)
                return self.narrowed(found, words[0]) if words else found
            case "named":
                return self.narrowed(self.solutions(parts[1].text), parts[0])
            case "values":
                return self.all_values(parts[0])
            case "solutions":
                return self.solutions(parts[0].text if len(parts) > 1 else "")
            case "roots":
                return self.roots(parts[0])
            case "perfect_squares" | "is_square":
                return SETS[label]().where(lambda it: it != 0 or self.convention("zero"))
            case "leading" | "first" | "last":
                count, numbers = whole(self.value(parts[0])), self._by_size(parts[1])
                if label == "leading" and numbers.items is None and numbers.low.is_infinite:
                    numbers &= self.numbers(Phrase("naturals"))
                first = tuple(islice(numbers.in_order(self.convention, down=label == "last"), count))
                if len(first) != count:
                    raise Misfit
                return Numbers(first)
            case "naturals":
                return Numbers(whole=True, low=sp.Integer(0 if self.convention("zero") else 1))
            case "whole_numbers":
                return self.numbers(Phrase("integers" if self.convention("negative") else "naturals"))
            case "square_roots":
                root = OF_VALUES["square_root"](self.value(parts[0]))
                return Numbers((-root, root))
            case "up_to":
                return SETS["at_most" if self.convention("ends") else "below"](self.value(parts[0]))
            case "between":
                kind = "between_inclusive" if self.convention("ends") else "between_exclusive"
                return SETS[kind](*map(self.value, parts))
            case "not":
                excluded = self.numbers(parts[0])
                if parts[0].label in _OF_A_SET:
                    raise Unclear(_REACH_OF_NOT, "ambiguous")
                whole_only = excluded.whole and parts[0].label != "whole"
                return Numbers(whole=whole_only).where(lambda it: it not in excluded)
            case "squares":
                return Numbers(tuple(it**2 for it in self.members(parts[0])))
        if label not in SETS:
            raise Misfit
        return SETS[label](*(self.members(parts[0]) if label in _OF_A_SET else map(self.value, parts)))

    def roots(self, equation: Phrase) -> Numbers:
        """Of a polynomial, the complex ones count."""
        givens = Givens(self.calculator, self.convention)
        text = re.sub(r"^y ?=(?=.*x)(?!.*y)", "", equation.parts[0].text)
        givens.equate(self.value(replace(equation, parts=(Phrase("text", text=text),))))
        if len(givens.unknowns) != 1:
            raise Unclear("It is not clear what to solve for.", "ambiguous")
        self.unknown = givens.unknowns[0], givens
        return replace(givens.values_of(givens.unknowns[0]), open=frozenset({"repeated"}))

    def _by_size(self, tree: Phrase) -> Numbers:
        """A set whose first member is its smallest. That of 531's digits is not."""
        if tree.has("digits", "coefficients", "listed", "roots"):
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

    def narrowed(self, numbers: Numbers, words: Phrase) -> Numbers:
        """`numbers` under some adjectives or clauses."""
        match words.label:
            case "all_of" | "qualified":
                labels = {it.label for it in words.walk()}
                if words.parts[0].label == "not" and len(words.parts) > 1:
                    raise Unclear(_REACH_OF_NOT, "ambiguous")
                # "Integer divisors" may take in the negative ones.
                if "negative" in numbers.open and labels & {"whole", "negative"} and "positive" not in labels:
                    raise Unclear("It is not clear whether negative divisors count.", "ambiguous")
                if "positive" in labels:
                    numbers = replace(numbers, open=numbers.open - {"negative"})
                for part in words.parts:
                    numbers = self.narrowed(numbers, part)
                return numbers
            case "distinct":
                items = numbers.items and tuple(distinct(list(numbers.items)))
                return replace(numbers, items=items)
            case "complex":
                return replace(numbers, open=numbers.open - {"complex"})
            case "such_that":
                return numbers if self.solved else numbers & self.solutions("")
        return numbers & self.numbers(words)

    def solutions(self, name: str) -> Numbers:
        letters = letters_in(name) or self.givens.unknowns
        if len(letters) != 1 or str(letters[0]) in self.calculator.values:
            raise Unclear("It is not clear what to solve for.", "ambiguous")
        self.solved, self.unknown = True, (letters[0], self.givens)
        return self.givens.values_of(letters[0])

    def all_values(self, tree: Phrase) -> Numbers:
        """Every value that `tree` takes under the conditions."""
        givens, calculator = self.givens, self.calculator
        if not givens.unknowns:
            raise Misfit
        self.solved = True
        if tree.label == "formula" and [tree.formulas] == list(map(str, givens.unknowns)):
            return self.solutions(tree.formulas)
        if len(givens.equations) < len(givens.unknowns) > 1:
            raise Unclear("There are more unknowns than equations.", "not_understood")
        if givens.equations or len(givens.unknowns) > 1:
            points = givens.solutions()
        else:
            [letter] = givens.unknowns
            points = [{letter: it} for it in givens.values_of(letter).members(self.convention)]
        reals = [point for point in points if all(map(is_real, point.values()))]
        if reals and len(reals) < len(points) and not self.convention("complex"):
            points = reals
        found, outer = [], calculator.values
        for point in points:
            calculator.values = outer | {str(name): it for name, it in point.items()}
            found.append(self.value(tree))
        calculator.values = outer
        return Numbers(tuple(distinct(found)))
