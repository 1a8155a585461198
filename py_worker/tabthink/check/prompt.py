"""What the user's own words mean for marks: another arithmetic, a puzzle, or figures that a reply may quote."""

import re
from functools import cached_property

from tabthink.check.feedback import without_feedback
from tabthink.check.numeric import NUMERAL, evaluate, plain_digits

_BASE = r"(?:[0-9]+|two|three|four|five|six|seven|eight|nine|eleven|twelve|sixteen)"
_OTHER_ARITHMETIC = re.compile(
    r"\b(?:[pb]?mod|modul[oua]\w*|congruen(?:ces?|t to [0-9]+)|octal|hex|hexadecimal|radix|boolean|xor"
    r"|(?:binary|ternary)(?![- ](?:search|tree|heap|file|classif|star|choice|outcome|variable|data|operator\b))"
    r"|(?<!o')(?<!o’)clock|bitwise|overflow\w*|finite field|tropical"
    rf"|base[- ](?!10\b){_BASE})\b|\bGF\(|\b[ZF]\}}?_|≡|\\equiv|进制|同余|取模|模 ?[0-9]|异或",
    re.IGNORECASE,
)
#: In a sentence about one of these, "base 6" is a length, or the base of a power.
_HAS_A_BASE = re.compile(
    r"triang|trapez|parallelogram|pyramid|prism|\bcone|cylinder|height|\barea\b|\blog|exponent", re.IGNORECASE
)
_SENTENCE_END = re.compile(r"\n|[.?!]\s|[。？！]")
_EQUALITY = re.compile(
    r"(?<![\w.^)])([0-9]{1,9}(?: ?[-+*/x×÷] ?[0-9]{1,9}){1,4}) ?= ?([0-9]{1,18}(?!\.?[0-9])|\?)"
)
_EQUATION = re.compile(rf"(?:[0-9][a-z]|\b[a-z] ?[-+^*/²³)])[^=\n,:]{{0,40}}= ?-?({NUMERAL})(?! ?[-+*/^0-9])")


def names_other_arithmetic(text: str) -> bool:
    """Whether `text` speaks of modular arithmetic, another base or the like."""
    for match in _OTHER_ARITHMETIC.finditer(text):
        before = _SENTENCE_END.split(text[max(0, match.start() - 80) : match.start()])[-1]
        after = _SENTENCE_END.split(text[match.end() : match.end() + 80])[0]
        if (
            not match[0].lower().startswith("base")
            or before.endswith("in ")
            or not _HAS_A_BASE.search(before + after)
        ):
            return True
    return False


def equation_targets(text: str) -> set[str]:
    """The right sides of the equations in `text` that have an unknown: 25 for "3x + 4 = 25"."""
    return {plain_digits(number) for number in _EQUATION.findall(text)}


def _numbers(text: str) -> set[str]:
    return {plain_digits(number) for number in re.findall(NUMERAL, text)}


class Prompt:
    """The messages before a reply, but the model's own. They are searched only once a slip is suspected."""

    def __init__(self, text: str) -> None:
        self._whole = text

    @cached_property
    def _text(self) -> str:
        return without_feedback(self._whole)

    @cached_property
    def changes_arithmetic(self) -> bool:
        """It names another arithmetic, or sets a puzzle such as "1+4=5, 2+5=12, 8+11=?"."""
        false = asked = 0
        for left, right in set(_EQUALITY.findall(self._text)):
            value = evaluate(left.replace("x", "*"))
            asked += right == "?"
            false += right != "?" and value is not None and abs(value.exact - int(right)) >= 1
        return false > 1 or bool(false and asked) or names_other_arithmetic(self._text)

    @cached_property
    def targets(self) -> set[str]:
        return equation_targets(self._text)

    @cached_property
    def _sentences(self) -> list[set[str]]:
        return [numbers for part in _SENTENCE_END.split(self._text) if (numbers := _numbers(part))]

    def states(self, expression: str, written: str) -> bool:
        """Whether one sentence has all the numbers of an equality, so that a reply may be quoting it."""
        operands, result = _numbers(expression), _numbers(written)
        return not result <= operands and any(operands | result <= numbers for numbers in self._sentences)
