"""Enters the facts of a query's tree in its givens."""

import re

import sympy as sp
from sympy import Expr

from tabthink.check.notation import split_outside
from tabthink.check.query.givens import Givens, letters_in
from tabthink.check.query.parser import Phrase
from tabthink.check.query.sets import Sets
from tabthink.check.query.values import Misfit, exact, whole
from tabthink.check.relations import Relation, read_relations
from tabthink.check.verdict import Unclear

_UNCHECKED = "The question has a condition that Python does not check."


def read_facts(phrases: list[Phrase], meaning: Sets) -> None:
    """Definitions come first and then values, since a condition may use those that follow it."""
    givens = meaning.givens
    stated = [
        text for it in phrases if it.label == "relation" for text in split_outside(it.parts[0].text, "[,;]")
    ]
    identities = []
    for phrase in phrases:
        if phrase.label == "recurrence":
            # The range of the index follows from the first terms.
            *first, rule = split_outside(phrase.parts[0].text, "[,;]")
            stated += first
            if not (
                re.fullmatch(r"[a-z] ?[≥>] ?[0-3]", phrase.parts[1].text)
                and "_" in rule
                and givens.define(rule)
            ):
                raise Misfit
        elif phrase.label == "always":
            relation, names = phrase.parts[::2] if "=" in phrase.parts[0].text else phrase.parts[:0:-1]
            if not givens.define(relation.text):
                identities.append((relation.text, _letters(names)))
    for take in (givens.define, givens.assign):
        stated = [text for text in stated if not take(text)]
    complex_ = any(it.label == "complex" for it in phrases)
    for text in stated:
        # Letters are taken to be real, which an equation in |z| would not survive.
        if "|" in text and (complex_ or re.search(r"[zwω]|(?<![a-z])i\b", text)):
            raise Unclear(_UNCHECKED, "not_understood")
        givens.relate(text)
    for text, letters in identities:
        _hold_for_all(givens, text, letters)
    for phrase in phrases:
        _read_words(phrase, meaning)
    for name, numbers in givens.domains.items():
        if (value := givens.calculator.values.get(str(name))) is not None and exact(value) not in numbers:
            raise Unclear(_UNCHECKED, "not_understood")
    if any(not it.difference.free_symbols and not it.true_at({}) for it in givens.relations):
        raise Unclear("What the question gives does not hold together.")


def _letters(names: Phrase) -> list[Expr]:
    return letters_in(" ".join(it.text for it in (names, *names.parts)))


def _hold_for_all(givens: Givens, text: str, letters: list[Expr]) -> None:
    """Two polynomials are equal for all x if their coefficients are."""
    [relation] = read_relations(text, givens.calculator, None)
    top = sp.fraction(sp.together(relation.difference))[0]
    if relation.sign != "=" or not top.is_polynomial(*letters) or not set(letters) < top.free_symbols:
        raise Misfit
    givens.relations += [Relation(it, "=", sp.S.Zero) for it in sp.Poly(top, *letters).coeffs()]


def _read_words(phrase: Phrase, meaning: Sets) -> None:
    givens, parts = meaning.givens, phrase.parts
    match phrase.label:
        case "declare" | "declared":
            kind, names = parts[:2] if parts[0].label == "qualified" else parts[1::-1]
            for letter in _letters(names):
                givens.restrict(letter, meaning.numbers(kind))
        case "within":
            letters = letters_in(re.sub(r"\\[a-z]+", "", parts[0].text))
            if letters or not re.fullmatch(r"[(\[].*,.*[)\]]", parts[0].text):
                raise Misfit
            givens.relate(f"x ∈ {parts[0].text}")
        case "equal":
            left, right = map(meaning.value, parts)
            if left.is_Symbol and right.is_number and left not in givens.unknowns:
                givens.calculator.values[str(left)] = right
            elif left.free_symbols | right.free_symbols:
                givens.equate(left - right)
            else:
                raise Misfit
        case "holds":
            value, numbers = meaning.value(parts[0]), meaning.numbers(parts[1])
            if not value.free_symbols:
                raise Misfit
            if value.is_Symbol:
                givens.restrict(value, numbers)
            else:
                givens.trials.append((value, numbers.__contains__))
        case "leaves":
            value, divisor, rest = map(meaning.value, parts)
            givens.trials.append((value, lambda it: whole(it) % whole(divisor) == rest))
        case "leaving":
            _read_words(Phrase("leaves", (parts[0], parts[2], parts[1])), meaning)
        case "named_roots":
            _read_words(Phrase("roots_named", parts[::-1]), meaning)
        case "roots_named":
            givens.name_roots(_letters(parts[0]), list(meaning.roots(parts[1]).items or ()))
