"""Works out the parts of a question that stand for one value."""

import re
from fractions import Fraction
from itertools import islice

import sympy as sp
from sympy import Expr

from tabthink.check.maths.extremes import maximum
from tabthink.check.maths.operations import OF_SETS, OF_VALUES
from tabthink.check.maths.progressions import progression
from tabthink.check.maths.sets import Sets
from tabthink.check.maths.values import Misfit, Numbers, distinct, exact, whole
from tabthink.check.notation.spelling import RELATION, split_outside
from tabthink.check.question.parser import Phrase
from tabthink.check.question.readings import SO_FAR
from tabthink.check.verdict import Unclear

#: What gives a function its name: "y =" or "f(x) =". The group is the variable.
NAMED = r"(?:y|[fghpFP] ?\( ?([a-zθ]) ?\)) ?= ?"


class Meaning(Sets):
    """The facts of a tree hold for all of it, wherever they stand."""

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
                members, wanted = self.members(parts[0]), self.narrowed(Numbers(), parts[1])
                return sp.Rational(sum(it in wanted for it in members), len(members))
            case "share":
                if not re.fullmatch(r"[0-9.]+ ?%|[0-9 ]*(?:[0-9]/[0-9]+|\\frac[{}0-9]+)%?", parts[0].text):
                    raise Misfit
                return self.value(parts[0]) * self.value(parts[1])
            case "function":
                formula = re.sub(f"^{NAMED}", "", parts[0].text)
                if re.search(RELATION, formula):
                    raise Misfit
                return self.value(Phrase("text", text=formula))
            case "continued":
                self.calculator.values[SO_FAR] = self.value(parts[0])
                return self.value(parts[1])
            case "side":
                equation = re.sub(r"^[fghpP] ?\([a-z]\) ?=(?=.*[a-z])", "", parts[0].text)
                left, _, right = equation.partition("=")
                left = f"{left}(x)" if left.strip() in self.calculator.functions else left
                return read(left) - read(right or "0")
            case "count":
                return sp.Integer(len(self.members(parts[0])))
            case "largest" | "smallest":
                labels = [it.label for it in parts[0].walk()]
                # The least common multiple is not the least of all common multiples, which go on below zero.
                if labels[2:4] in (["", "common_multiples"], ["", "common_divisors"]):
                    raise Misfit
                if labels[2:5] == ["", "parts_of", "divisors"] and not parts[0].parts[1].label:
                    raise Unclear("It is not clear whether 1 and the number itself count.", "ambiguous")
                if labels[0] == "listed" and len(distinct(listed := self.members(parts[0]))) < len(listed):
                    raise Unclear("Some of the numbers are equal, which may be the answer.", "ambiguous")
                return self._at(self.numbers(parts[0]), 1, down=label == "largest")
            case "nth":
                return self._at(self._by_size(parts[1]), whole(self.value(parts[0])))
            case "maximum" | "minimum":
                return self._extreme(parts[0], 1 if label == "maximum" else -1)
            case "remainder" | "remainder_modulo":
                value, divisor = map(self.value, parts if label == "remainder" else parts[::-1])
                if divisor.is_number:
                    whole(value)
                return self.calculator.remainder(value, divisor)
            case "term":
                terms = [exact(read(it)) for it in split_outside(parts[1].text.strip("⦃⦄"), ",") if it != "…"]
                # 1, 2, 4 may go on with 7 or with 8.
                fewest = 3 if {"arithmetic", "geometric"} & set(tree.words) else 4
                if len(terms) < fewest or not all(it.is_Rational for it in terms) or len(parts[0].text) > 4:
                    raise Unclear("It is not clear how the sequence goes on.", "ambiguous")
                term = progression([Fraction(it.p, it.q) for it in terms])
                return sp.Rational(term(int(parts[0].text) - 1))
        if label in OF_VALUES:
            return OF_VALUES[label](*map(self.value, parts))
        if not (members := self.members(parts[0])):
            raise Unclear("Python finds no such numbers.")
        return OF_SETS[label](members)

    def _at(self, numbers: Numbers, place: int, *, down: bool = False) -> Expr:
        found = next(islice(numbers.in_order(self.convention, down=down), place - 1, None), None)
        if found is None:
            raise Unclear("Python finds no such number.")
        return found

    def _extreme(self, tree: Phrase, sign: int) -> Expr:
        givens = self.givens
        if givens.equations or givens.trials or any(it.whole for it in givens.domains.values()):
            return self._at(self.all_values(tree), 1, down=sign > 0)
        self.solved, function = True, self.value(tree)
        if not function.free_symbols:
            raise Misfit
        return sign * maximum(sign * function, givens)
