"""Works out one tree of a query."""

import re
from fractions import Fraction
from itertools import islice

import sympy as sp
from sympy import Expr

from tabthink.check.notation import LETTER, split_outside
from tabthink.check.query.extremes import maximum
from tabthink.check.query.facts import read_facts
from tabthink.check.query.operations import OF_SETS, OF_VALUES
from tabthink.check.query.parser import Phrase
from tabthink.check.query.progressions import progression
from tabthink.check.query.sets import Sets
from tabthink.check.query.values import Misfit, Numbers, distinct, exact, whole
from tabthink.check.verdict import Unclear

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


class Meaning(Sets):
    """The facts of a tree hold for all of it, wherever they stand."""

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
        elif not any(re.search(rf"(?<![\\a-z]){LETTER}", it.text) for it in ask.walk()):
            # "If a * b = a + 2b, what is 3 * 4?" gives a sign a new meaning.
            raise Unclear("It is not clear what the conditions are for.", "ambiguous")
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
                if [it.label for it in parts[0].walk()][2:5] == ["", "parts_of", "divisors"] and not parts[
                    0
                ].parts[1].label:
                    raise Unclear("It is not clear whether 1 and the number itself count.", "ambiguous")
                return self._at(self.numbers(parts[0]), 1, down=label == "largest")
            case "nth" | "nth_largest":
                return self._at(self._by_size(parts[1]), whole(self.value(parts[0])), down=label != "nth")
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

    def _operand(self, tree: Phrase) -> Expr:
        """The square root of 16 + 9 is 5 to some, and 13 to others."""
        text = tree.parts[0].text if tree.label == "formula" else ""
        if len(split_outside(text, r"[-+*÷]")) > 1 and not re.search(r"[0-9 +-]i\b", text):
            raise Unclear("It is not clear how much the words before the formula apply to.", "ambiguous")
        return self.value(tree)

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
