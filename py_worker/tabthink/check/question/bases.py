"""Finds the base that an answer is to be in, and puts numerals of other bases in one spelling. No SymPy."""

import re

_NAMES = {"binary": 2, "ternary": 3, "octal": 8, "hexadecimal": 16, "hex": 16} | {
    word: base
    for base, word in enumerate(
        re.findall(r"\w+", "two three four five six seven eight nine ten eleven twelve"), 2
    )
}
_BASE = rf"(?:base[- ]*([0-9]{{1,2}}|{'|'.join(_NAMES)})\b|(binary|ternary|octal|hexadecimal|hex)\b)"
_NUMERAL = r"([0-9][0-9A-F]*)"
_WANTED = [
    rf"(?:(?:express|give|write|leave) (?:your|the) (?:answer|result) |when (?:expressed|written) )?(?:in"
    rf"|to|into|as an?) "
    rf"{_BASE}(?: (?:integer|number|numeral))?(?=\s*(?:[.?]|$))",
    rf"{_BASE} (?:equivalent|representation) of",
]


def _base(*names: str | None) -> int:
    name = next(filter(None, names)).lower()
    return int(_NAMES.get(name, name))


def cut_base(text: str) -> tuple[str, int | None]:
    """`text` without the words that ask for a base, and that base."""
    text = re.sub(r"(?<=[0-9]_)\{ ?([a-z]+) ?\}", lambda it: f"{{{_NAMES.get(it[1], it[1])}}}", text)
    for pattern in (
        rf"{_NUMERAL} (?:from |in )?{_BASE}(?= (?:to|into|in) )",
        rf"{_NUMERAL} from {_BASE}",
        rf"{_NUMERAL} \({_BASE}\)",
    ):
        text = re.sub(pattern, lambda it: f"{it[1]}_{{{_base(it[2], it[3])}}}", text)
    text = re.sub(
        rf"{_BASE} (?:number |integer )?{_NUMERAL}\b", lambda it: f"{it[3]}_{{{_base(it[1], it[2])}}}", text
    )
    for pattern in _WANTED:
        if wanted := re.search(pattern, text, re.IGNORECASE):
            rest = f"{text[: wanted.start()]} {text[wanted.end() :]}"
            # In "What is 11 + 1 in binary?" the numerals may be binary too.
            plain = re.findall(r"(?<![\w{])[0-9]+(?![0-9A-F]* ?_)", rest)
            alone = (
                re.search(r"(?i)convert|express|write|equivalent|representation", text) and "_" not in rest
            )
            alone = alone or any(int(digit) >= _base(*wanted.groups()) for digit in "".join(plain))
            # 1010 may be binary already, unless that is the base asked for.
            if _base(*wanted.groups()) != 2 and re.fullmatch("[01]{2,}", "".join(plain)):
                break
            # The digits of a number depend on the base as well.
            if "digit" not in rest and (
                not plain or (len(plain) == 1 and alone and _base(*wanted.groups()) != 10)
            ):
                return rest, _base(*wanted.groups())
    return text, None
