"""Finds the base that an answer is to be in, and puts numerals of other bases in one spelling."""

import re

from tabthink.check.question.parser import CARDINALS

_NAMES = {"binary": 2, "ternary": 3, "octal": 8, "hexadecimal": 16, "hex": 16}
_NAMES |= {word: base for base, word in enumerate(CARDINALS) if base > 1}
_BASE = (
    rf"(?:base[- ]*(?P<n>[0-9]{{1,2}}|{'|'.join(_NAMES)})|(?P<name>binary|ternary|octal|hex(?:adecimal)?))\b"
)
_NUMERAL = r"(?P<digits>[0-9][0-9A-F]*)"
_STATED = [rf"{_NUMERAL} (?:from |in )?{_BASE}(?= (?:to|into|in) )", rf"{_NUMERAL} from {_BASE}"]
_STATED += [rf"{_NUMERAL} \({_BASE}\)", rf"{_BASE} (?:number |integer )?{_NUMERAL}\b"]
_WANTED = [
    r"(?:(?:express|give|write|leave) (?:your|the) (?:answer|result) |when (?:expressed|written) )?"
    rf"(?:in|to|into|as an?) {_BASE}(?: (?:integer|number|numeral))?(?=\s*(?:[.?]|$))",
    rf"{_BASE} (?:equivalent|representation) of",
]


def _base(match: re.Match[str]) -> int:
    name = (match["n"] or match["name"]).lower()
    return int(_NAMES.get(name, name))


def cut_base(text: str) -> tuple[str, int | None]:
    """`text` without the words that ask for a base, and that base."""
    text = re.sub(r"(?<=[0-9]_)\{ ?([a-z]+) ?\}", lambda it: f"{{{_NAMES.get(it[1], it[1])}}}", text)
    for pattern in _STATED:
        text = re.sub(pattern, lambda it: f"{it['digits']}_{{{_base(it)}}}", text)
    for wanted in filter(None, (re.search(pattern, text, re.IGNORECASE) for pattern in _WANTED)):
        rest, base = f"{text[: wanted.start()]} {text[wanted.end() :]}", _base(wanted)
        # A numeral with no base is decimal only if it is alone. Even then 1010 may be binary, and in "What is 11 in
        # binary?" so may 11.
        plain = re.findall(r"(?<![\w{])[0-9]+(?![0-9A-F]* ?_)", rest)
        converts = re.search(r"(?i)convert|express|write|equivalent|representation", text) and "_" not in rest
        decimal = len(plain) == 1 and base != 10 and (converts or int(max(plain[0])) >= base)
        binary = base != 2 and re.fullmatch("[01]{2,}", "".join(plain))
        if (not plain or (decimal and not binary)) and "digit" not in rest:
            return rest, base
    return text, None
