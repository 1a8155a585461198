"""From one reading of a question to its result, whose type says what kind of answer is wanted."""

import re
from dataclasses import replace

import sympy as sp
from sympy import Expr

from tabthink.check.maths import results
from tabthink.check.maths.calculator import Calculator
from tabthink.check.maths.calculus import Calculus
from tabthink.check.maths.compare import defined
from tabthink.check.maths.facts import UNCHECKED_CONDITION, read_facts
from tabthink.check.maths.formula import symbol
from tabthink.check.maths.givens import Givens, letters_in
from tabthink.check.maths.meaning import Meaning
from tabthink.check.maths.operations import coefficients
from tabthink.check.maths.properties import SETS, prime_factors
from tabthink.check.maths.results import Formula, Number, Ordered, Primes, Region, Result, Solutions
from tabthink.check.maths.solving import CIRCULAR
from tabthink.check.maths.values import Misfit, Numbers, distinct, exact
from tabthink.check.notation.spelling import letters_of
from tabthink.check.question.parser import Phrase
from tabthink.check.question.task import ask_of
from tabthink.check.verdict import Unclear

_SOLVED = ("values", "solutions", "named", "roots")
#: With these, a search for the edges of a region could miss some.
_IRREGULAR = (*CIRCULAR, sp.I, sp.asin, sp.acos, sp.floor, sp.ceiling, sp.factorial)


def results_of(tree: Phrase) -> list[Result]:
    """One result for each choice among the conventions that matter, such as whether 0 is a natural number.

    Empty if this reading of the words makes no sense.
    """
    found: list[Result] = []
    pending: list[dict[str, bool]] = [{}]
    for choices in pending:  # The list grows as conventions come up.

        def convention(name: str, choices: dict[str, bool] = choices) -> bool:
            if name not in choices:
                pending.append(choices | {name: True})
            return choices.setdefault(name, False)

        try:
            calculus = Calculus.of(tree)
            found.append(calculus.result() if calculus else _Asking(Calculator(), convention).result(tree))
        except Misfit:
            continue
    return found


class _Asking(Meaning):
    def result(self, tree: Phrase) -> Result:
        self._tree, ask = tree, ask_of(tree)
        read_facts(tree, self)
        if tree.has("function", "side") and {"x", "y"} & set(self.calculator.values):
            raise Unclear("The question is about a curve, and also gives x or y a value.", "not_understood")
        sets = [it for it in tree.walk() if it.label == "narrowed" and it.has("such_that", "solutions")]
        if not all(it in sets[0].walk() for it in sets):
            raise Unclear("Python does not keep the conditions of two sets apart.", "not_understood")
        if ask.label == "solve":
            result = self._solve(" ".join(it.formulas for it in tree.walk() if it.label == "unknown"))
        elif ask.label == "domain_of":
            result = self._domain(self.value(ask.parts[0]))
        elif ask.label == "ask_all":
            result = self._set(ask.parts[0])
        else:
            result = self._single(ask.label, ask.parts[0])
        if self.givens.unknowns and not self.solved:
            raise Unclear(UNCHECKED_CONDITION, "not_understood")
        return result

    def _single(self, verb: str, asked: Phrase) -> Result:
        """For a question that asks for one value or one formula."""
        unknowns, text = self.givens.unknowns, asked.formulas
        if not unknowns or asked.has(*_SOLVED, "such_that", "maximum", "minimum"):
            value = self.value(asked)
        elif asked.label == "formula" and text in map(str, unknowns):
            raise Misfit  # The same words also make a phrase labelled "solve".
        # "If a * b = a + 2b, what is 3 * 4?" gives a sign a new meaning.
        elif letters_of(text) and len(values := self.members(Phrase("values", (asked,)))) == 1:
            [value] = values
        else:
            raise Unclear("The conditions do not settle the value.")
        if value.has(sp.zoo, sp.nan, sp.oo):
            raise Unclear("The expression is undefined, as in a division by zero.")
        if isinstance(value := exact(value), sp.MatrixBase):
            return Ordered(value)
        if verb == "expand" and not re.search(r"\(.+[-+].+\)|\*", text):
            raise Unclear("It is not clear what is to be expanded.", "not_understood")
        if not value.is_number:
            firm = verb != "ask" or asked.label in ("plus", "subtracted", "times")
            letters = value.free_symbols | set(map(symbol, letters_of(text)))
            return Formula(value, self.calculator.guards, letters, verb, firm)
        if verb in ("factor", "prime_factorisation"):
            return Primes(prime_factors(value), "any" if verb == "factor" else "product")
        option = asked.label in ("largest", "smallest", "median", "mode") or text[:4] in ("\\max", "\\min")
        alike = (-value,) if asked.label == "square_root" else ()
        return Number(value, option, asked.label == "chance", alike, tuple(self.calculator.moduli))

    def _set(self, asked: Phrase) -> Result:
        """For a question that asks for all the members of a set."""
        noun, plain = asked, asked.label == "narrowed"
        while noun.label in ("narrowed", "qualified"):
            noun, others = noun.parts if noun.label == "narrowed" else noun.parts[::-1]
            plain = plain and not others.label
        named = noun.parts[0] if noun.label == "parts_of" else noun
        if named.label in ("listed", "squares", "digits"):  # These would need an order.
            raise Misfit
        system = noun.label == "solutions" and len(self.givens.unknowns) > 1
        if system and not asked.has(*set(SETS) - {"real"}):
            return self._solve(noun.parts[0].text)
        if named.label == "prime_factors" and plain:
            return Primes(prime_factors(self.value(noun.parts[1])), "list")
        if named.label == "coefficients" and plain:
            return Ordered(sp.ImmutableMatrix(coefficients(self.value(noun.parts[1]))), coefficients=True)
        numbers = self.numbers(asked)
        of_letter = self.unknown and (noun.label != "values" or noun.formulas == str(self.unknown[0]))
        if self.unknown and of_letter and noun.label in _SOLVED:
            return self._of_letter(numbers, *self.unknown)
        dummy, plural = sp.Dummy(), any(it and it[-1] == "s" for it in named.words) or noun is asked
        members = distinct(numbers.members(self.convention))
        return Solutions([{dummy: it} for it in members], [dummy], all=plural)

    def _solve(self, names: str) -> Result:
        givens, asked, self.solved = self.givens, letters_in(names), True
        unknowns, given = givens.unknowns, {symbol(name): it for name, it in self.calculator.values.items()}
        if not set(asked) <= {*unknowns, *given} or any(not it.is_number for it in given.values()):
            raise Misfit
        # "Solve x = 3 + 4" sets a task, and "x = 3" does not.
        if not unknowns and len(given) == 1 and re.search(r"[0-9)}] ?[-+*/÷^(]|sqrt", self._tree.formulas):
            return Solutions([given], [*given])
        if not set(asked or unknowns) & set(unknowns):
            raise Misfit
        if len(unknowns) == 1:
            result = self._of_letter(givens.values_of(unknowns[0]), unknowns[0], givens)
        elif len(givens.equations) < len(unknowns):
            result = _rearranged(givens, asked)
        else:
            result = Solutions(givens.solutions(), unknowns, givens.relations, self._complex(givens))
        if isinstance(result, Solutions):
            return replace(result, points=[given | it for it in result.points], asked=asked or unknowns)
        return result

    def _of_letter(self, numbers: Numbers, letter: Expr, givens: Givens) -> Result:
        if numbers.items is not None or numbers.whole:
            points = [{letter: it} for it in numbers.members(lambda _: True)]
            return Solutions(points, [letter], givens.relations, self._complex(givens))
        sides = [it.difference for it in givens.relations]
        if any(it.has(*_IRREGULAR) for it in sides):
            raise Unclear("Python could not be sure of all the solutions.")
        sides = [it for it in sides if not it.is_rational_function() or sp.cancel(it) != 0]
        ends = [it for it in (numbers.low, numbers.high, sp.S.Zero) if it.is_Rational]
        return Region(letter, numbers, givens.edges(letter, sides) + ends)

    def _complex(self, givens: Givens) -> results.Complex:
        """With no domain stated, school wants the real solutions of x³ = 8. Of other equations it may want all."""
        equations, tree = [it.left for it in givens.equations], self._tree
        needed = tree.has("complex") or any(it.has(sp.I) for it in equations)
        if not all(it.is_rational_function() for it in equations):
            if needed:
                raise Unclear("Python checks complex solutions of polynomial and rational equations only.")
            return "unknown"
        pure = len(equations) == 1 and len(sp.Add.make_args(sp.expand(equations[0]))) == 2
        words = {word for phrase in tree.walk() for word in phrase.words} | set(map(str, givens.unknowns))
        wants_all = words & {"all", "roots", "zeros", "zeroes", "所", "全", "z", "w", "ω"}
        optional = tree.has("real") or (pure and not wants_all)
        return "needed" if needed else "optional" if optional else "perhaps"

    def _domain(self, function: Expr) -> Result:
        guards = self.givens.guards = [it for it in self.calculator.guards if it[0].free_symbols]
        letters = set().union(function.free_symbols, *(it.free_symbols for it, _ in guards))
        varying = any(not (it.base.is_number or it.exp.is_number) for it in function.atoms(sp.Pow))
        if len(letters) != 1 or varying or function.has(*_IRREGULAR) or self.givens.relations:
            raise Unclear("Python could not be sure of the domain.")
        [letter] = letters
        return self._of_letter(Numbers().where(lambda it: defined(guards, {letter: it})), letter, self.givens)


def _rearranged(givens: Givens, asked: list[Expr]) -> Formula:
    """One equation that is linear in the letter asked for, solved in terms of the others."""
    if len(asked) == len(givens.relations) == len(givens.equations) == 1 and not givens.trials:
        [letter], difference = asked, givens.equations[0].left
        top = sp.fraction(sp.together(difference))[0]
        if difference.is_rational_function(letter) and sp.degree(top, letter) == 1:
            slope, offset = sp.Poly(top, letter).all_coeffs()
            return Formula(-offset / slope, givens.guards, set(givens.unknowns) - {letter})
    raise Unclear("There are more unknowns than equations.", "not_understood")
