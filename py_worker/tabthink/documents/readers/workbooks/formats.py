"""A stored number as Excel's format shows it: 0.075 as 7.5%, 2134 as 02134. Dates are always in ISO 8601."""

import datetime
import re
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from functools import lru_cache

from tabthink.documents.tables.cells import Cell
from tabthink.documents.tables.spellings import unit_of

#: The formats that a file names only by number. Those whose currency follows the user's region have none here.
BUILT_IN = {1: "0", 2: "0.00", 3: "#,##0", 4: "#,##0.00", 9: "0%", 10: "0.00%", 11: "0.00E+00", 12: "# ?/?"}
BUILT_IN |= {
    13: "# ??/??",
    17: "mmm-yy",
    22: "d/m/y h:mm",
    45: "mm:ss",
    46: "[h]:mm:ss",
    47: "mm:ss.0",
    48: "0.0E+0",
}
BUILT_IN |= dict.fromkeys([14, 15, 16, *range(27, 32), 36, *range(50, 59)], "d/m/y")
BUILT_IN |= dict.fromkeys([18, 20, 32, 34], "h:mm") | dict.fromkeys([19, 21, 33, 35], "h:mm:ss")
BUILT_IN |= dict.fromkeys([5, 6, 37, 38, 41, 42], "#,##0") | dict.fromkeys([7, 8, 39, 40, 43, 44], "#,##0.00")

_TOKEN = re.compile(r'"[^"]*"|\\.|[_*].|\[[^\]]*\]|General|[eE][-+]|.', re.IGNORECASE | re.DOTALL)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)(-?[\d.]+)\]")
_DIGITS = ("0", "#", "?")
_EXACT = Context(prec=400, rounding=ROUND_HALF_UP)


@dataclass(slots=True, frozen=True)
class _Part:
    """One of a format's parts, which are for positive numbers, negative ones and zero."""

    #: Signs of the format stand as they are, and literal text begins with a quotation mark.
    tokens: tuple[str, ...]
    condition: tuple[str, Decimal] | None

    @property
    def signs(self) -> str:
        return "".join(token for token in self.tokens if token[0] != '"').lower()


def cell_of_number(number: float, form: str, *, from_1904: bool = False) -> Cell:
    # A spreadsheet keeps 15 digits.
    value = Decimal(f"{number:.15g}")
    parts, unit, is_time = _parsed(form)
    if is_time and 0 <= number < 2_950_000:
        return Cell.of(_time(number, parts[0].signs, from_1904), "code" if "[" in parts[0].signs else "date")
    part, sign = _part_for(value, parts)
    stored = value * 100 if "%" in parts[0].signs else value
    shown = f"{value:f}" if is_time else (sign + _number(abs(value), part)).strip()
    plain = f"{stored.normalize(_EXACT):f}"
    # Zeros in front, or signs between the digits, make it a code, such as a postcode or a telephone number.
    if (
        re.match(r"00+(?![0#,]*[.%])|.*[0#]\W*[-)]\W*[0#]", "".join(part.tokens).replace('"', ""))
        and "e" not in part.signs
    ):
        return Cell.of(shown, "code")
    # A format that shows nothing hides a value that still counts.
    return Cell.of(shown or plain, "number", plain, unit)


@lru_cache(maxsize=1024)
def _parsed(form: str) -> tuple[list[_Part], str, bool]:
    """Its parts for numbers, its unit, and whether it is of a date or a time."""
    groups: list[list[str]] = [[]]
    for token in _TOKEN.findall(form or "General"):
        if token == ";":
            groups.append([])
        else:
            groups[-1].append(token)
    parts: list[_Part] = []
    for group in groups[:3]:
        condition = next(filter(None, map(_CONDITION.fullmatch, group)), None)
        tokens = tuple(filter(None, map(_token, group)))
        if "@" not in tokens or not parts:
            parts.append(_Part(tokens, (condition[1], Decimal(condition[2])) if condition else None))
    signs = parts[0].signs.replace("general", "")
    words = "".join(token.lstrip('"') for token in parts[0].tokens if token[0] == '"' or token == "%")
    is_time = bool(re.search("[ymdhs]", signs)) and not re.search(r"#|(?<![.0])0", signs)
    return parts, unit_of(words) or words.strip(" ()+-"), is_time


def _token(token: str) -> str:
    if token[0] in '"\\' and len(token) > 1:
        return '"' + token[1:].removesuffix('"')
    if token[0] in "_*" and len(token) > 1:
        return '" ' if token[0] == "_" else ""
    if token[0] == "[" and len(token) > 1:
        currency = re.match(r"\[\$([^-\]]+)", token)
        return (
            f'"{currency[1]}' if currency else token if re.fullmatch(r"\[(h+|m+|s+)\]", token.lower()) else ""
        )
    return token if re.fullmatch(r"[0#?.,%/@ymdhs]|general|e[-+]", token.lower()) else f'"{token}'


def _part_for(value: Decimal, parts: list[_Part]) -> tuple[_Part, str]:
    """And the minus sign, unless the part has its own way to show one."""
    minus = "-" * (value < 0)
    if any(part.condition for part in parts):
        for part in parts:
            relation, bound = part.condition or ("<=>", value)
            if ("<" if value < bound else ">" if value > bound else "=") in relation:
                return part, minus
    elif value < 0 and len(parts) > 1:
        # A negative number that is only red would read as positive.
        return parts[1], "" if re.search("[-(−▲△]", "".join(parts[1].tokens)) else minus
    elif value == 0 and len(parts) > 2:
        return parts[2], ""
    return parts[0], minus


def _number(value: Decimal, part: _Part) -> str:
    tokens = part.tokens
    places = [at for at, token in enumerate(tokens) if token in _DIGITS or token.lower() in ("general", "@")]
    if not places:
        return _literal(tokens)
    first = places[0] - (tokens[places[0] - 1 : places[0]] == (".",))
    before, pattern, after = tokens[:first], tokens[first : places[-1] + 1], tokens[places[-1] + 1 :]
    signs = "".join(token for token in pattern if token[0] != '"')
    # Each comma after the digits counts in thousands.
    value = value * 100 ** part.signs.count("%") / 1000 ** after.count(",")
    whole, _, decimals = signs.partition(".")
    if signs.lower() in ("general", "@"):
        digits = f"{value.normalize(_EXACT):f}"
    elif "/" in part.signs:
        fraction = Fraction(value).limit_denominator(999 if "???" in signs else 99)
        units, rest = divmod(fraction, 1)
        return f"{units or ''} {rest}".strip() if rest else str(units)
    elif "e" in signs.lower():
        digits = f"{float(value):.{len(re.split('[eE]', decimals)[0])}E}"
    else:
        rounded = value.quantize(Decimal(1).scaleb(-len(decimals)), context=_EXACT)
        left, _, right = f"{rounded:{',' * (',' in whole)}f}".partition(".")
        right = right.rstrip("0").ljust(len(decimals.rstrip("#?")), "0")
        digits = _filled(left.zfill(whole.count("0")), pattern) + (f".{right}" if right else "")
        if not value and "0" not in signs:
            digits = ""
    return " ".join((_literal(before) + digits + _literal(after)).split())


def _literal(tokens: tuple[str, ...]) -> str:
    return "".join(token.removeprefix('"') for token in tokens if token not in (",", "."))


def _filled(digits: str, pattern: tuple[str, ...]) -> str:
    """Puts the digits into the pattern from the right, around any literal signs, as in `000-0000`."""
    rest, filled = list(digits), ""
    for token in reversed(pattern[: pattern.index(".")] if "." in pattern else pattern):
        if token in _DIGITS and rest:
            filled = rest.pop() + filled
        elif token[0] == '"':
            filled = token[1:] + filled
    return "".join(rest) + filled


def _time(days: float, signs: str, from_1904: bool) -> str:
    seconds = round(days * 86400)
    ending = f":{seconds % 60:02}" if "s" in signs else ""
    if "[" in signs:
        minutes = seconds // 60
        return (
            f"{minutes // 60}:{minutes % 60:02}{ending}"
            if "[h" in signs
            else f"{minutes}{ending}"
            if "[m" in signs
            else str(seconds)
        )
    # Excel counts a 29 February 1900, which never was.
    epoch = datetime.datetime(1904, 1, 1) if from_1904 else datetime.datetime(1899, 12, 30 + (days < 60))
    moment = epoch + datetime.timedelta(seconds=seconds)
    if "y" not in signs and "d" not in signs and ("h" in signs or "s" in signs):
        return f"{moment:%H:%M}{ending}" if "h" in signs else f"{moment:%M}{ending}"
    if "d" not in signs:
        return moment.date().isoformat()[: 7 if "m" in signs else 4]
    return moment.date().isoformat() + (f" {moment:%H:%M}{ending}" if "h" in signs else "")
