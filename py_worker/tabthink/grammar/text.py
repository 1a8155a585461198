"""Grammars for JSON strings. XGrammar's character classes match bytes, so characters are spelled out in UTF-8."""

import itertools
import json
import re
from collections.abc import Iterable, Iterator
from re import _parser as regex_parser
from typing import Any

#: Inclusive ranges of code points.
Ranges = list[tuple[int, int]]

_LAST = 0x10FFFF
#: What a JSON string may hold as it is, cut wherever UTF-8 takes another byte.
_RAW = [
    (0x20, 0x21),
    (0x23, 0x5B),
    (0x5D, 0x7F),
    (0x80, 0x7FF),
    (0x800, 0xD7FF),
    (0xE000, 0xFFFF),
    (0x10000, _LAST),
]
_ESCAPED = '"\\\b\f\n\r\t'
#: For `\d`, `\w` and `\s`: what each surely matches, and what it may match in some dialect.
_CATEGORIES: dict[str, tuple[Ranges, Ranges]] = {
    "DIGIT": ([(48, 57)], [(48, 57), (0x80, _LAST)]),
    "WORD": (
        [(48, 57), (65, 90), (95, 95), (97, 122)],
        [(48, 57), (65, 90), (95, 95), (97, 122), (0x80, _LAST)],
    ),
    "SPACE": (
        [(9, 10), (32, 32)],
        [(9, 13), (32, 32), (0x85, 0x85), (0xA0, 0xA0), (0x1680, 0x3000), (0xFEFF, 0xFEFF)],
    ),
}

_DATE = r"[1-9]\d{3}-((0[1-9]|1[0-2])-(0[1-9]|1\d|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31)"
_LEAP_DAY = r"([1-9]\d(0[48]|[2468][048]|[13579][26])|2000)-02-29"
_TIME = r"([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d{1,6})?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)"
_HOST = r"([a-z0-9]+(-[a-z0-9]+)*\.)+[a-z]{2,12}"
_OCTET = r"(25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)"
#: For each format, the usual ways to write it.
FORMATS = {
    "date": f"{_DATE}|{_LEAP_DAY}",
    "time": _TIME,
    "date-time": f"({_DATE}|{_LEAP_DAY})T{_TIME}",
    "duration": r"P(\d+W|\d+D(T\d+H(\d+M)?)?|T(\d+H(\d+M(\d+S)?)?|\d+M(\d+S)?|\d+S))",
    "email": rf"\w+([.+-]\w+)*@{_HOST}",
    "hostname": _HOST,
    "ipv4": rf"{_OCTET}(\.{_OCTET}){{3}}",
    "ipv6": r"[0-9a-f]{1,4}(:[0-9a-f]{1,4}){7}",
    "uri": rf"[a-z]+://{_HOST}(:\d{{1,4}})?(/[\w.~/?=&+-]*)?",
    "uuid": r"[0-9a-f]{8}-[0-9a-f]{4}-[1-8][0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}",
}


def literal(text: str) -> str:
    """Only ASCII stands in quotes: XGrammar misreads a letter such as ñ ahead of a hexadecimal digit."""
    runs = re.findall(r"[ -~]+|.", text, re.DOTALL)
    return " ".join(
        json.dumps(run) if " " <= run[0] <= "~" else next(_utf8(ord(run), ord(run))) for run in runs
    )


def either(options: Iterable[str]) -> str:
    """Each option starts with an empty rule of its own, which `empty_rules` defines.

    XGrammar merges options that start alike, and wrongly: given "a", "ab" and "size", it may allow "abbb".
    """
    first, *others = options
    guarded = (f"_{index} {option}" for index, option in enumerate([first, *others]))
    return f"({' | '.join(guarded) if others else first})"


def empty_rules(grammar: str) -> str:
    return "".join(f'{name} ::= ""\n' for name in dict.fromkeys(re.findall(r"[( ](_\d+) ", grammar)))


def repeated(item: str, least: int, most: int | None) -> str:
    if most == 0:
        return '""'
    return (
        f"({item})*" if (least, most) == (0, None) else f"({item}){{{least},{'' if most is None else most}}}"
    )


def character(ranges: Ranges) -> str:
    """One character of `ranges`, as it stands inside a JSON string."""
    shared = [(max(low, start), min(high, end)) for low, high in ranges for start, end in _RAW]
    options = [option for low, high in shared if low <= high for option in _utf8(low, high)]
    escaped = [each for each in _ESCAPED if any(low <= ord(each) <= high for low, high in ranges)]
    if letters := "".join(f"\\u{ord(json.dumps(each)[2]):04x}" for each in escaped):
        options.append(f'"\\\\" [{letters}]')
    if not options:
        raise ValueError("it asks for a control character")
    # Masks are quicker to make where no option needs a rule of its own.
    start_apart = len({option.split()[0] for option in options}) == len(options)
    return f"({' | '.join(options)})" if start_apart else either(options)


def any_character() -> str:
    return character([(0, _LAST)])


def matching(pattern: str) -> tuple[str, int, int]:
    """The texts that match all of `pattern`, with their least and greatest length. Raises ValueError."""
    try:
        parsed = regex_parser.parse(pattern)
    except re.error as error:
        raise ValueError(str(error)) from None
    least, greatest = parsed.getwidth()
    return _sequence(parsed), least, greatest


def _utf8(low: int, high: int) -> Iterator[str]:
    """Cuts a range until each of its bytes runs through a range of its own."""
    for bits in range(6, 6 * len(chr(low).encode()), 6):
        tail = (1 << bits) - 1
        if low >> bits != high >> bits and (low & tail or high & tail != tail):
            cut = low | tail if low & tail else (high & ~tail) - 1
            yield from itertools.chain(_utf8(low, cut), _utf8(cut + 1, high))
            return
    pairs = zip(chr(low).encode(), chr(high).encode(), strict=True)
    # A class with one member is read as a character, not as a byte, so a lone byte is listed twice.
    yield " ".join(f"[\\u{first:04x}{'-' * (first < last)}\\u{last:04x}]" for first, last in pairs)


def _outside(ranges: Ranges) -> Ranges:
    gaps, start = [], 0
    for low, high in sorted(ranges):
        gaps.append((start, low - 1))
        start = max(start, high + 1)
    return [*gaps, (start, _LAST)]


def _sequence(parts: Any) -> str:
    return " ".join(_part(str(kind), value) for kind, value in parts) or '""'


def _part(kind: str, value: Any) -> str:
    match kind:
        case "LITERAL":
            return character([(value, value)])
        case "NOT_LITERAL":
            return character(_outside([(value, value)]))
        case "ANY":
            return character(_outside([(10, 13), (0x2028, 0x2029)]))
        case "IN":
            negated = str(value[0][0]) == "NEGATE"
            ranges = [each for item in value[negated:] for each in _members(*item, generous=negated)]
            return character(_outside(ranges) if negated else ranges)
        case "BRANCH":
            return either(map(_sequence, value[1]))
        case "SUBPATTERN":
            return f"({_sequence(value[-1])})"
        case "MAX_REPEAT" | "MIN_REPEAT":
            least, most, parts = value
            return repeated(_sequence(parts), least, None if most == regex_parser.MAXREPEAT else most)
        case "AT" if "BOUNDARY" not in str(value):
            return '""'
    raise ValueError("it looks ahead, behind or back")


def _members(kind: object, value: Any, *, generous: bool) -> Ranges:
    """A class that will be negated is taken as `generous`ly as any dialect takes it."""
    if str(kind) != "CATEGORY":
        return [value if str(kind) == "RANGE" else (value, value)]
    negated = "_NOT_" in str(value)
    ranges = _CATEGORIES[str(value).rpartition("_")[2]][generous != negated]
    return _outside(ranges) if negated else ranges
