"""Every way of bracketing a formula that was typed without enough brackets.

A likely reading is one that the writer may well have meant: a verdict must hold under all of these. A remote
reading needs a slip of the writer's: it keeps an answer from being faulted, and does nothing else.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import product

from tabthink.check.notation.spelling import FUNCTIONS, RELATION, WORD, Rule
from tabthink.check.verdict import Unclear

MAX_READINGS = 48
_MAX_OPERATORS = 5
_NUMBER = r"[0-9]+(?:\.[0-9]+)?"
_ATOM = r"[0-9.]+|[a-z]|\{[^{}]*\}|\([^()]*\)"
_TERM = r"[\w.]+(?:\^(?:\w+|\{\w+\}))?"
_ALGEBRAIC_SUM = rf"(?=[-+\w.^{{}}]*[a-z]){_TERM}(?:[-+]{_TERM})+"


def _root_with_index(match: re.Match[str]) -> str:
    return rf"\root{{{match[1]}}}{{{match[2] or match[3]}}}"


def _root_if_exact(match: re.Match[str]) -> str:
    index, radicand = int(match[1]), int(match[2] or match[3])
    return _root_with_index(match) if round(radicand ** (1 / index)) ** index == radicand else match[0]


_INDEXED_ROOT = r"(?<![\w.])([3-9]) sqrt ?(?:([0-9]{1,15})(?![0-9.])|\(([0-9]{1,15})\))"
_LIKELY: list[Rule] = [
    # Powers of ten: 8 × 10^6 ÷ 2 × 10^3.
    (rf"(?<=[/÷]) ?(-?{_NUMBER} ?\* ?10 ?\^ ?(?:-?[0-9]+|\{{-?[0-9]+\}}|\(-?[0-9]+\)))", r" (\1)"),
    # Percents: 3/4%.
    (r"(?<![\w.^])([0-9]+/[0-9]+) ?%", r"(\1)%"),
    # Roots: 3√27, √9+16, √16/4.
    (_INDEXED_ROOT, _root_if_exact),
    (rf"(sqrt|cbrt) ?({_TERM}(?:[-+*/](?!sqrt){_TERM})+)", r"\1(\2)"),
    (rf"(sqrt|cbrt) ?({_TERM}[-+*/](?!sqrt){_TERM})", r"\1(\2)"),
    # Powers: x^3/2, 2^x+1, 2^3^2, 2/3^2, sin(x+1)^2, and (x+1)2 pasted from (x+1)².
    (r"\^(-?[0-9]+/[0-9]+)", r"^{\1}"),
    (r"(?<!e)\^(-?[a-z][-+][0-9]+)(?![\w^])", r"^{\1}"),
    (r"(?<![\w.])([0-9]+\^[0-9]+)\^", r"(\1)^"),
    (r"(?<![\w.^])([0-9]+/[0-9]+)\^", r"(\1)^"),
    (r"(sin|cos|tan) ?(\([^()]{2,}\) ?\^(?:[0-9]+|\{[0-9]+\}))", r"\1(\2)"),
    (r"(?<=\))([2-9])(?![0-9.^])", r"^{\1}"),
    # Fractions on one line: 1/x+1, x+1/2, 2+4 / 1+2.
    (rf"/({_ALGEBRAIC_SUM})(?![\w/])", r"/(\1)"),
    (rf"(?<![-+/^\w.{{}}])(-?{_ALGEBRAIC_SUM})/", r"(\1)/"),
    (rf"(?<![-+/^\w.{{}}])(-?{_TERM}(?:[-+]{_TERM})+)(?= [/÷] )", r"(\1)"),
    (rf"(?<= [/÷] )({_TERM}(?:[-+*]{_TERM})+)(?![\w/])", r"(\1)"),
    # A letter x for "times", a base with no subscript, a bullet, and the number of an exercise or its marks.
    (r"(?<=[\w)}])(?<![a-z]{2}) [xX] (?=[0-9(\\]|-[0-9]|[a-z](?![a-z]))", " * "),
    (r"log ?([2-9]|10)(?= ?[a-z(])", r"log_{\1}"),
    (r"(^|; )- ", r"\1"),
    (r"(^|[;,] )\([0-9]+\) | [(\[][0-9]+[)\]](?=[,;]|$)", r"\1"),
]
#: 1.000 for a thousand.
DOTTED_THOUSANDS = (r"(?<![0-9.])([1-9][0-9]{0,2})\.([0-9]{3})(?![0-9])", r"\1\2")
_REMOTE: list[Rule] = [
    (_INDEXED_ROOT, _root_with_index),
    (rf"({FUNCTIONS}) ?({_TERM} ?[-+*/] ?{_TERM})(?![\w(])", r"\1(\2)"),  # √9 + 16, sin x+1
    (r"(sqrt|cbrt|ln|log) ?(?![ ({_^])([^=<>≤≥;,()]+)", r"\1(\2)"),  # √9 + 16 - 1
    (r"\^(-?[0-9.]+(?:[a-z]|\*[\w.]+|\([0-9.]+\)))", r"^{\1}"),  # x^2x, 1.05^4*2
    (r"\^(-?[a-z] ?[-+] ?[0-9]+)(?![\w^])", r"^{\1}"),  # 2^x + 1
    (r"\^([a-z])\^([0-9])", r"^{\1*\2}"),  # e^x^2
    (r"(sin|cos|tan) ?(\([a-zθ]\) ?\^(?:[0-9]+|\{[0-9]+\}))", r"\1(\2)"),  # sin(x)^2
    (r"(sin|cos|tan|ln|log) ?([a-zθ])(\^(?:[0-9]+|\{[0-9]+\}))", r"(\1(\2))\3"),  # ln x^2
    (r"(?<=sin|cos|tan) ?([23]) ?(?=[a-zθ(])", r"^{\1} "),  # sin2x
    (r"(?<=[0-9)}]) ?[xX] ?(?=[0-9(\\]|sqrt)", " * "),  # 4x(3+2)
    (r"/([0-9.]+\*[0-9.]+)", r"/(\1)"),  # -8/2*2
    (r"(?<![\w.^])([0-9]+)-([0-9]+/[0-9]+)(?= ?[-+*÷])", r"\1 \2"),  # 3-1/2 for 3½
    (r"(?<=\*) ?10(-?[1-9][0-9]?)(?![0-9.^])", r" 10^{\1}"),  # 3 × 105, pasted from 3 × 10⁵
    DOTTED_THOUSANDS,
    ("lg", "log_{2}"),
    (r"(?<=[0-9]),(?=[0-9])", "."),  # 1,5 for 1.5
]


def likely_readings(formula: str, *, typeset: bool = False) -> list[str]:
    """The readings of a normalised formula, the usual one first. LaTeX that is `typeset` means what it says."""
    sides = re.split(f"({RELATION}|[,;](?![^(]*\\)))", formula)
    found = ["".join(choice) for choice in product(*map(_in_words, sides))]
    if not typeset:
        for reading in found:  # The list grows, so that the rules combine.
            found += [it for it in dict.fromkeys(_rewritten(reading, _LIKELY)) if it not in found]
            if len(found) > MAX_READINGS:
                raise Unclear("The question can be read in too many ways.", "ambiguous")
    return found


def remote_readings(formula: str) -> list[str]:
    """Other readings of a formula that has no words in it, each changed in one way or two."""
    rules = _LIKELY + _REMOTE
    once = list(dict.fromkeys([*_rewritten(formula, rules), *_as_one_fraction(formula)]))
    twice = (re.sub(*rule, reading) for reading in once for rule in rules)
    return [it for it in dict.fromkeys([*once, *twice]) if it != formula][:MAX_READINGS]


def every_bracketing(formula: str) -> list[str]:
    """`formula` with its operations done in each possible order. A long one is only read from left to right."""
    operands, operators = _split(formula, r"[-+*/÷^]")
    if len(operators) <= _MAX_OPERATORS:
        return list(_groupings(operands, operators))
    steps = (f" {operator} {operand})" for operator, operand in zip(operators, operands[1:], strict=True))
    return ["(" * len(operators) + operands[0] + "".join(steps)]


def cuts(formula: str, *, signs: bool) -> list[tuple[str, str]]:
    """Each place where a phrase such as "half of" may stop applying: the part before it, and the rest.

    It may stop at an operator in words and, with `signs`, at one that was typed as a sign.
    """
    places = _operators(formula, rf"{WORD}.|[-+*÷]| ?/ ?|," if signs else rf"{WORD}.|,")
    # 1/2 is one number, but 6/2 is a division.
    slashes = re.finditer(r"([0-9]+)/([1-9][0-9]*)", formula)
    fractions = [it.end(1) for it in slashes if int(it[1]) % int(it[2])]
    places = [it for it in places if it.start() not in fractions]
    last_comma = max((it.end() for it in places if it[0] == ","), default=0)
    return [(formula[:at].strip(), formula[at:]) for it in places if (at := it.start()) > last_comma]


def _rewritten(formula: str, rules: Sequence[Rule]) -> Iterator[str]:
    """`formula` with a rule applied in all its places, and in each one alone."""
    for pattern, replacement in rules:
        for match in (matches := list(re.finditer(pattern, formula))):
            new = match.expand(replacement) if isinstance(replacement, str) else replacement(match)
            yield formula[: match.start()] + new + formula[match.end() :]
        if len(matches) > 1:
            yield re.sub(pattern, replacement, formula)


def _as_one_fraction(formula: str) -> Iterator[str]:
    """x^2 - 1/x - 1 as (x^2 - 1)/(x - 1), and with only its top or its bottom in brackets."""
    sides = [_split(side, "[/÷]")[0] for side in re.split(f"({RELATION}|[,;])", formula)]
    if re.search(r"(?<![A-Za-z\\])[a-z](?![A-Za-z])", formula):
        for shape in ("({})/({})", "({})/{}", "{}/({})"):
            yield "".join(shape.format(*side) if len(side) == 2 else "/".join(side) for side in sides)


def _in_words(formula: str) -> list[str]:
    """The readings of "2 plus 3 times 4". A run of only "plus" and "minus" is read from left to right."""
    usual = re.sub(rf" ?{WORD}(?=\^)|{WORD}", "", formula)
    if WORD not in formula:
        return [usual]
    operands, operators = _split(formula, rf"{WORD}.| [-+*/÷] ")
    inner = (it for it in operands if WORD in it and len(re.findall(r"[-+*/÷^]", it)) > 1)
    if len(operators) > _MAX_OPERATORS or any(inner):
        raise Unclear("The question can be read in too many ways.", "ambiguous")
    plain = [it.replace(WORD, "") for it in operands]
    bracketed = [it if re.fullmatch(_ATOM, it) else f"({it})" for it in plain]
    return list(dict.fromkeys([usual, *_groupings(bracketed, operators)]))


def _groupings(operands: Sequence[str], operators: Sequence[str]) -> Iterator[str]:
    if not operators:
        yield operands[0]
    for at, operator in enumerate(operators):
        later = operators[at + 1 :]
        # Nobody means 10 - (3 - 2) by "10 minus 3 minus 2", and the exponent of "squared" is just 2.
        chained = operator == f"{WORD}-" and {f"{WORD}+", f"{WORD}-"} & set(later)
        if chained or (operator == f"{WORD}^" and later and operands[at + 1].startswith("{")):
            continue
        for left in _groupings(operands[: at + 1], operators[:at]):
            for right in _groupings(operands[at + 1 :], later):
                yield f"{f'({left})' if at else left} {operator[-1]} {f'({right})' if later else right}"


def _split(formula: str, operator: str) -> tuple[list[str], list[str]]:
    places = _operators(formula, operator)
    starts, ends = [0, *(it.end() for it in places)], [*(it.start() for it in places), len(formula)]
    operands = [formula[start:end].strip() for start, end in zip(starts, ends, strict=True)]
    return operands, [it[0].strip() for it in places]


def _operators(formula: str, operator: str) -> list[re.Match[str]]:
    """The matches of `operator` that follow an operand and are outside all brackets."""
    places, depth = [], 0
    for match in re.finditer(rf"([(\[{{⦃⌊⌈])|([)\]}}⦄⌋⌉])|{operator}", formula):
        depth += bool(match[1]) - bool(match[2])
        follows_operand = formula[: match.start()].rstrip()[-1:] not in "-+*/÷^,"
        if not (match[1] or match[2] or depth) and follows_operand:
            places.append(match)
    return places
