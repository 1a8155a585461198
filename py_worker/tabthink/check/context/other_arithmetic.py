"""Tells when a text speaks of an arithmetic in which 5 + 4 need not be 9."""

import re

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
