"""Tells when a text speaks of an arithmetic in which 5 + 4 need not be 9."""

import re

_BASE = r"(?:[0-9]+|two|three|four|five|six|seven|eight|nine|eleven|twelve|sixteen)"
_OTHER_ARITHMETIC = (
    r"(?i)\b(?:[pb]?mod|modul[oua]\w*|congruen(?:ces?|t to [0-9]+)|octal|hex|hexadecimal|radix|boolean|xor"
    r"|(?:binary|ternary)(?![- ](?:search|tree|heap|file|classif|star|choice|outcome|variable|data|operator\b))"
    r"|(?<!o')(?<!o’)clock|bitwise|overflow\w*|finite field|tropical"
    rf"|base[- ](?!10\b){_BASE})\b|\bGF\(|\b[ZF]\}}?_|≡|\\equiv|进制|同余|取模|模 ?[0-9]|异或"
)
#: In a sentence about one of these, "base 6" is a length, or the base of a power.
_HAS_A_BASE = r"(?i)triang|trapez|parallelogram|pyramid|prism|\bcone|cylinder|height|\barea\b|\blog|exponent"
_SENTENCE_END = r"\n|[.?!]\s|[。？！]"


def names_other_arithmetic(text: str) -> bool:
    """Whether `text` speaks of modular arithmetic, another base or the like."""
    for match in re.finditer(_OTHER_ARITHMETIC, text):
        before = re.split(_SENTENCE_END, text[max(0, match.start() - 80) : match.start()])[-1]
        after = re.split(_SENTENCE_END, text[match.end() : match.end() + 80])[0]
        if (
            not match[0].lower().startswith("base")
            or before.endswith("in ")
            or not re.search(_HAS_A_BASE, before + after)
        ):
            return True
    return False
