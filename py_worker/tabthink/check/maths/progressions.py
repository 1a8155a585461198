"""What the dots stand for in 1 + 3 + 5 + … + 99 and in 2, 4, 8, …"""

import re
from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import pairwise

from tabthink.check.notation.spelling import split_outside
from tabthink.check.verdict import Unclear

MAX_TERMS = 2500
_NUMBER = r"[0-9]+(?:\.[0-9]+)?"
_UNCLEAR = "It is not clear what the dots stand for."


def progression(terms: Sequence[Fraction]) -> Callable[[int], Fraction]:
    """The term at each index, if `terms` begin an arithmetic or a geometric progression."""
    if len({b - a for a, b in pairwise(terms)}) == 1:
        return lambda index: terms[0] + index * (terms[1] - terms[0])
    if len(terms) > 2 and all(terms) and len({b / a for a, b in pairwise(terms)}) == 1:
        return lambda index: terms[0] * (terms[1] / terms[0]) ** index
    raise Unclear(_UNCLEAR, "ambiguous")


def without_dots(text: str) -> str:
    """`text` with each finite sum or list written out."""
    while (at := text.find("…")) >= 0:
        start, end = _enclosing(text, at)
        text = text[:start] + _written_out(text[start:end]) + text[end:]
    return text


def _enclosing(text: str, at: int) -> tuple[int, int]:
    """The span of the innermost brackets around `at`."""
    ends = []
    for places, inward, outward in (range(at, -1, -1), ")]}", "([{⦃"), (range(at, len(text)), "([{", ")]}⦄"):
        depth = 0
        for place in places:
            depth += (text[place] in inward) - (text[place] in outward)
            if depth < 0:
                break
        ends.append(place if depth < 0 else place + places.step)
    return ends[0] + 1, ends[1]


def _written_out(text: str) -> str:
    joint = "," if re.search(r", ?…", text) else "+"
    terms = split_outside(text, "," if joint == "," else r"\+|(?<![\^*/+])(?<![\^*/+] )(?=-)")
    places = [index for index, term in enumerate(terms) if term.strip("- ") == "…"]
    if len(places) != 1 or places[0] == len(terms) - 1:
        raise Unclear(_UNCLEAR, "ambiguous")
    head, tail = terms[: places[0]], terms[places[0] + 1 :]
    # The first terms may be written more simply, as in 1 + i + i^2 + i^3 + … + i^20.
    odd = next((n for n in range(3) if all(_shape(it) == _shape(tail[0]) for it in head[n:])), len(head))
    return joint.join(f"({term})" for term in [*head[:odd], *_filled(head[odd:], tail)])


def _shape(term: str) -> str:
    return re.sub(r"\{#\}", "#", re.sub(_NUMBER, "#", term.replace(" ", "").removeprefix("-")))


def _filled(head: list[str], tail: list[str]) -> list[str]:
    """The terms from `head` to `tail`, where each of their numbers follows a progression of its own."""
    if len(head) < 2:
        raise Unclear(_UNCLEAR, "ambiguous")
    rows = [[Fraction(it) for it in re.findall(_NUMBER, term)] for term in head + tail]
    minus = [term.startswith("-") for term in head + tail]
    if len({_shape(term) for term in head + tail}) > 1 or minus[: len(head)][2:] != minus[: len(head)][:-2]:
        raise Unclear(_UNCLEAR, "ambiguous")
    rules = [progression(column) for column in zip(*rows[: len(head)], strict=True)]
    # 2 + 4 + … + 64 may double, and 1 + 4 + … + 100 may be squares.
    if len(head) == 2 and any(abs(b - a) > 1 for a, b in zip(*rows[:2], strict=True)):
        raise Unclear(_UNCLEAR, "ambiguous")
    ending = list(zip(minus, rows, strict=True))[len(head) :]
    made: list[tuple[bool, list[Fraction]]] = []
    while made[len(head) :][-len(tail) :] != ending:
        made.append((minus[len(made) % 2], [rule(len(made)) for rule in rules]))
        if len(made) > MAX_TERMS or any(abs(it) > 10**60 or it < 0 for it in made[-1][1]):
            raise Unclear(_UNCLEAR, "ambiguous")
    pieces = re.split(_NUMBER, head[0].removeprefix("-"))
    return [
        "-" * negative
        + "".join(piece + number for piece, number in zip(pieces, [*map(_numeral, row), ""], strict=True))
        for negative, row in made
    ]


def _numeral(number: Fraction) -> str:
    return str(number) if number.denominator == 1 else f"({number})"
