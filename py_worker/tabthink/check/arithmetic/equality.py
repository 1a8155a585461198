"""Reads the two sides of an equals sign in prose, and decides whether they are a bare calculation that is wrong.

Working that is right but loose leaves something out: a unit, a percent sign, brackets, a step. Its result is then
far from the calculation's, or is that of another bracketing. A slip is neither: it is a near miss.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

from tabthink.check.notation.bracketing import every_bracketing
from tabthink.check.notation.evaluate import evaluate
from tabthink.check.notation.spelling import NUMERAL, join_thousands, normalise, plain_digits

_MAX_LEFT = 160
_NUMBER = r"[0-9]+(?:\.[0-9]+)?"
# Matched against the reversed text, so that the cost is the length of the expression.
_LEFT_REVERSED = re.compile(
    r"(?:semit\\|todc\\|vid\\|carf[dt]?\\|tfel\\|thgir\\|(?<=[0-9])(?:\},\{|,\\|!\\,|[.,])(?=[0-9])"
    r"|(?<=[0-9])\$\\?(?!\$)|(?<=[0-9($] )x(?= [0-9)])|\((?!\\)|[-+*/^)!{}0-9 ×·⋅÷−–⁰¹²³⁴⁵⁶⁷⁸⁹])*"
)
_IN_WORDS = re.compile(r"(?<=[0-9]) (times|multiplied by|divided by|plus|minus) (?=[0-9][0-9,.]* ?\Z)")
_SIGNS = {"times": "×", "multiplied by": "×", "divided by": "÷", "plus": "+", "minus": "-"}
_OPERATION = re.compile(r"[0-9)}!] ?[-+*/^÷(]|!")
#: Notation on which people disagree: 6/2(1+2), 2^1/2, -3^2, 5 ^ 3 in a program, 10-20 as a range, 5-3-1 as a score.
_AMBIGUOUS = re.compile(
    r"[/÷] ?(?:[-0-9.^]+|\([^()]*\)) ?\(|\^[-0-9.]+[/^]|(?:^|[-+*(]) ?-[0-9.]+\^|[0-9)] \(|\) [0-9]|!!|\* ?\*| \^ "
    r"|^[0-9]+(?:-[0-9]+){2,}$|\b0[0-9]|[0-9]-[0-9]+/[0-9]+ "
)
_RIGHT = re.compile(
    rf" *(?:\*\*|\\boxed\{{|\\mathbf\{{)?(?P<money>\\?\$)?(?P<written>(?P<sign>[-−]?)"
    rf"(?:(?P<frac>\\[dt]?frac)\{{(?P<p>[0-9]+)\}}\{{(?P<q>[1-9][0-9]*)\}}"
    rf"|(?P<a>[0-9]+)/(?P<b>[1-9][0-9]*)|(?P<number>{NUMERAL})))"
)
_CLOSERS = r"(?:\}|\*\*(?! *[0-9(])|\$|\\[)\]]| )*"
#: What may follow a result: perhaps the name of what was counted, and then the end of the clause.
_ENDING = re.compile(
    rf"{_CLOSERS}(?:(?:(?<= )|(?:\\[,; ] *)?\\text\{{ *)"
    rf"(?P<noun>[a-z]{{3,}}(?: (?:left|in total|in all|altogether))?){_CLOSERS})?"
    r"(?:\Z|\n\s*(?![\s+×÷])|[.。](?:\*\*|\$|\\[)\]])*(?:\s|\Z)|。|\\\\(?![\s&]*[-+])"
    r"|(?:[,;] |[，；]|and )"
    r"(?=(?:and )?(?:so|which is|we|then we|therefore|[0-9\\]|所以|因此))"
    r"(?=[^0-9.=\n]*(?:[.\n]|\Z|\\boxed|[0-9][^.=\n,a-z]*=|[a-z] ?=)))"
)
#: Words after a number that change its value, or name a unit into which it may have been converted.
_NOT_A_NOUN = re.compile(
    r"(?:times|squared|cubed|factorial|mod\w*|rem\w*|per\w*|ish|approx\w*|roughly|less|more|dozen|hundred|thousand"
    r"|\w+illion|euro|pound|yen|met(?:er|re)|kilo\w*|mile|yard|feet|foot|inche?|lit(?:er|re)|quart|gallon|ton|degree"
    r"|knot|mph|day|week|pace|step|net|gross|max|min|tops|th)s?\b"
)


@dataclass(frozen=True, slots=True)
class Left:
    """A calculation before an equals sign: as written, normalised, and its value. `lead` is the text before it."""

    lead: str
    text: str
    formula: str
    value: Fraction


@dataclass(frozen=True, slots=True)
class Wrong:
    """A wrong result, and where it starts after the sign."""

    start: int
    written: str
    right: str
    certain: bool


def read_left(before: str, *, worded: bool) -> Left | None:
    """The calculation that `before` ends with. `worded` says that "is" or the like follows, and no equals sign."""
    before = before.removesuffix("&")
    if word := _IN_WORDS.search(before, max(0, len(before) - 60)):
        before = f"{before[: word.start()]} {_SIGNS[word[1]]} {before[word.end() :]}"
    run = _LEFT_REVERSED.match(before[: -_MAX_LEFT - 1 : -1])
    if not run or run.end() >= _MAX_LEFT - 8 or before.endswith("!") or not re.search("[0-9]", run[0]):
        return None
    lead, text = before[: len(before) - run.end()], run[0][::-1].strip()
    # A dash that starts a line is a bullet. After other text, it takes something away from that text.
    bullet = text.startswith(("- ", "* ")) and lead[-1:] in ("", "\n")
    text = text[2 * bullet :].removeprefix("**").strip()
    if text.startswith(("- ", "− ", "–", "+", "*")) or re.fullmatch(r"[-0-9.,$\\]+", text):
        return None
    formula = join_thousands(normalise(text.replace(" x ", " * ")))
    operations = len(_OPERATION.findall(formula))
    # "Since 2/3 is 8" speaks of a share.
    if not operations or (word and operations > 1) or (worded and _RIGHT.fullmatch(text)):
        return None
    value = None if _AMBIGUOUS.search(formula) else evaluate(formula)
    if not isinstance(value, Fraction):
        return None
    # One dollar sign at the start may open a formula.
    return Left(lead, text.removeprefix("$") if text.count("$") == 1 else text, formula, value)


def read_right(left: Left, after: str) -> Wrong | None:
    """The number that `after` starts with, if it is the whole result and no reading of `left` gives it."""
    match = _RIGHT.match(after)
    ending = match and _ENDING.match(after, match.end())
    if not (match and ending) or not left.value or _NOT_A_NOUN.match(ending["noun"] or ""):
        return None
    digits = plain_digits(match["number"] or "")
    size = Fraction(digits or f"{match['p'] or match['a']}/{match['q'] or match['b']}")
    written = -size if match["sign"] else size
    near = Fraction(1, 2) < written / left.value < 2
    # A product of two long numbers, and a sum of fractions, have no units to leave out.
    product = re.fullmatch(r"[0-9]{3,}[1-9] ?\* ?[0-9]{3,}[1-9]", left.formula) and len(digits) > 5
    part = digits[:3] == str(left.value)[:3] or str(left.value).endswith(digits)
    near = near or bool(product and digits.isdigit() and not part)
    fractions = not digits and len(re.findall("/|frac", left.formula)) > 1 and not ending["noun"]
    # One fraction set against another is a proportion under test.
    if not (near or fractions) or (not digits and _RIGHT.fullmatch(left.text)):
        return None
    # 20 - 5 = 16 counts both ends, and 100 / 10 = 11 counts the posts of a fence.
    counts = re.fullmatch(r"[0-9+ ]+-[-0-9+ ]+|[0-9]+ ?[/÷] ?[0-9]+", left.formula)
    if counts and abs(written - left.value) == 1:
        return None
    slack = _slack(left)
    if any(_agrees(value, slack, written, digits) for value in _readings(left, digits)):
        return None
    plain = digits and not (ending["noun"] or match["money"] or slack) and left.value.denominator == 1
    # 2^3 = 6 may be shown as the mistake that it is.
    certain = bool(plain) and evaluate(left.formula.replace("^", "*")) != written
    return Wrong(match.start("written"), match["written"], _styled(left.value, match), certain)


def _readings(left: Left, digits: str) -> Iterator[Fraction]:
    """Each value that the writer may have meant by the calculation."""
    formula = left.formula
    percent = re.sub(rf" ?([-+]) ?({_NUMBER})", r" * (1 \1 \2 / 100)", formula)  # 200 + 10 = 220
    hours = re.sub(r"([0-9]+)\.(15|20|30|40|45)\b", r"(\1 + \2 / 60)", formula)  # 150 / 2.30 = 60
    values = map(evaluate, [formula, f"-{formula}", hours, *every_bracketing(formula)])
    yield from (value for value in values if isinstance(value, Fraction))
    if product := re.fullmatch(r"([0-9]+) ?\* ?([0-9]+)", formula):  # 36 × 24 = 720 may be its first part
        for whole, cut in (product.groups(), product.groups()[::-1]):
            yield Fraction(int(whole) * int(cut[0].ljust(len(cut), "0")))
    division = re.fullmatch(r"([0-9]+) ?[/÷] ?([0-9]+)", formula)  # 68 / 12 = 5.8, for 5 feet 8 inches
    if division and digits == "{}.{}".format(*divmod(int(division[1]), int(division[2]))):
        yield Fraction(digits)
    # The numerals may be binary, or hours and minutes as in 2.45 + 0.30 = 3.15 and 1445 + 30 = 1515.
    difference = f"{formula} - {digits}"
    binary = re.sub("[01]+", lambda bits: str(int(bits[0], 2)), re.sub("[2-9.]", "?", difference))
    minutes = re.sub(_NUMBER, _in_minutes, difference) * bool(re.fullmatch(r"[-+0-9. ]+", formula))
    inches = re.sub(r"([0-9]+)\.([0-9]+)", r"(12 * \1 + \2)", difference)  # 5.10 + 0.4 = 6.2
    if digits and 0 in map(evaluate, (binary, minutes, inches, f"{percent} - {digits}")):
        yield Fraction(digits)


def _in_minutes(number: re.Match[str]) -> str:
    hours, minutes = divmod(int(Fraction(number[0]) * (100 if "." in number[0] else 1)), 100)
    return str(60 * hours + minutes) if minutes < 60 else "?" + number[0]


def _slack(left: Left) -> Fraction:
    """How far the value may be off, if decimals such as 3.14 and 0.33 stand for longer numbers."""
    slack = abs(left.value) / 1000 if re.search(r"22 ?/ ?7|\{22\}\{7\}", left.formula) else Fraction(0)
    for number in re.finditer(r"[0-9]+\.([0-9]+)", left.formula):
        if len(number[0].replace(".", "").lstrip("0")) > 1:
            nudged = f"({number[0]} + 1/{10 ** len(number[1])})"
            value = evaluate(left.formula[: number.start()] + nudged + left.formula[number.end() :])
            moved = abs(value - left.value) if isinstance(value, Fraction) else abs(left.value)
            slack += moved if len(number[1]) > 1 else moved / 2
    return slack


def _agrees(value: Fraction, slack: Fraction, written: Fraction, digits: str) -> bool:
    error = abs(value - written)
    if not digits:
        return error <= slack
    places, zeros = len(digits.partition(".")[2]), len(digits) - len(digits.rstrip("0"))
    # Rounding up, down or to the nearest all stay within one unit of the last place.
    if error < Fraction(1, 10**places) + slack:
        return True
    if places:
        # A price may be rounded to whole units. More decimals than the calculation has come from longer numbers.
        whole = written.denominator == 1 and value.denominator > 1 and error < 1
        longer = ((value * 10**n).denominator == 1 < (written * 10**n).denominator for n in range(places))
        return whole or any(longer)
    # A round number may be an estimate.
    return error < 10**zeros if zeros > 1 else error <= 5 * zeros


def _styled(exact: Fraction, match: re.Match[str]) -> str:
    """`exact` written as the wrong number was: a fraction, or a decimal with the same separators."""
    sign = (match["sign"] or "-") if exact < 0 else ""
    size, number = abs(exact), match["number"]
    if number is None and size.denominator != 1:
        p, q = size.as_integer_ratio()
        return sign + (f"{match['frac']}{{{p}}}{{{q}}}" if match["frac"] else f"{p}/{q}")
    shown = len((number or "").partition(".")[2])
    places = next((n for n in range(shown, 13) if (size * 10**n).denominator == 1), None)
    if places is None:
        places = shown or 4
        while size * 10**places < 1:
            places += 3
    whole, part = divmod(round(size * 10**places), 10**places)
    grouped = re.search(r"\{,\}|,\\!|\\,|,", number or "")
    text = f"{whole:,}".replace(",", grouped[0] if grouped else "")
    return sign + text + (f".{part:0{places}}" if places else "")
