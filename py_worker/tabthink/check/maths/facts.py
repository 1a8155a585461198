"""Collects a question's definitions and constraints."""

import re

from tabthink.check.maths.formula import symbol
from tabthink.check.maths.givens import letters_in
from tabthink.check.maths.sets import Sets
from tabthink.check.maths.values import Misfit, Numbers, exact
from tabthink.check.notation.spelling import letters_of, split_outside
from tabthink.check.question.parser import Phrase
from tabthink.check.verdict import Unclear

UNCHECKED_CONDITION = "The question has a condition that Python does not check."


def read_facts(tree: Phrase, meaning: Sets) -> None:
    """Definitions come first and then values, since a condition may use those that follow it."""
    givens, stated = meaning.givens, relations_in(tree)
    for take in (givens.define, givens.assign):
        stated = [text for text in stated if not take(text)]
    for text in stated:
        # Letters are taken to be real, which an equation in |z| would not survive.
        if "|" in text and (tree.has("complex") or re.search(r"[zwω]|(?<![a-z])i\b", text)):
            raise Unclear(UNCHECKED_CONDITION, "not_understood")
        givens.relate(text)
    for phrase in tree.walk():
        _read_words(phrase, meaning)
    for name, numbers in givens.domains.items():
        if (value := givens.calculator.values.get(str(name))) is not None and exact(value) not in numbers:
            raise Unclear(UNCHECKED_CONDITION, "not_understood")
    if any(it.left.is_number and it.right.is_number and not it.true_at({}) for it in givens.relations):
        raise Unclear("What the question gives does not hold together.")


def relations_in(tree: Phrase) -> list[str]:
    stated = (phrase.parts[0].text for phrase in tree.walk() if phrase.label == "relation")
    return [text for listed in stated for text in split_outside(listed, "[,;]")]


def _read_words(phrase: Phrase, meaning: Sets) -> None:
    givens, parts = meaning.givens, phrase.parts
    match phrase.label:
        case "declare":
            kind, names = parts[:2] if parts[0].label in ("qualified", "all_of") else parts[1::-1]
            for letter in letters_in(names.formulas):
                givens.restrict(letter, meaning.narrowed(Numbers(), kind))
        case "domain":
            for letter in givens.unknowns or [symbol("x")]:
                givens.restrict(letter, meaning.narrowed(Numbers(), parts[0]))
        case "within":
            *named, interval = (part.text for part in parts)
            [letter, *others] = named or givens.unknowns or ["x"]
            if others or letters_of(interval) or not re.fullmatch(r"[(\[].*,.*[)\]]", interval):
                raise Misfit
            givens.relate(f"{letter} ∈ {interval}")
        case "leaving":
            value, rest, divisor = map(meaning.value, parts)
            givens.trials.append((value, lambda it: givens.calculator.remainder(it, divisor) == rest))
