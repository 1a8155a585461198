"""Reads the two sides of one equals sign in prose, and decides whether they claim exact arithmetic."""

import re
from dataclasses import dataclass
from fractions import Fraction

from tabthink.check.numeric import NUMERAL, Value, evaluate, plain_digits

_MAX_LEFT = 160

# Matched against the reversed text, so that the cost is the length of the expression.
_LEFT_REVERSED = re.compile(
    r"(?:semit\\|todc\\|vid\\|carf[dt]?\\|tfel\\|thgir\\|(?<=[0-9])(?:\},\{|,\\|!\\,|[.,])(?=[0-9])"
    r"|(?<=[0-9])\$\\?(?!\$)|(?<= )x(?= [0-9)])|\((?!\\)|[-+*/^)!{}0-9 ×·⋅÷−–⁰¹²³⁴⁵⁶⁷⁸⁹])*"
)
# Only one operation in words: "2 plus 3 times 4" is often read from left to right.
_IN_WORDS = re.compile(r"(?<=[0-9]) (times|multiplied by|divided by|plus|minus) (?=[0-9][0-9,.]* ?\Z)")
_SIGNS = {"times": "×", "multiplied by": "×", "divided by": "÷", "plus": "+", "minus": "-"}
_OPERATION = re.compile(r"[0-9)}!] *(?:[-+*/^×·⋅÷−–x(⁰¹²³⁴⁵⁶⁷⁸⁹]|\\times|\\cdot|\\div)|frac|!")
# What may stand before a whole expression. A list of the safe, since "half of", "log" and "x" are endless.
_OPENING = re.compile(
    r"(?:^|\\[(\[]|\$\$|\\\\|[;，；：。→⇒•]|(?<![<>!=])=|(?<![0-9])[:,]|(?<!\.)[.?]"
    r"|(?:step \d+:|= *-?[0-9.,]+(?:,|,? and)|, and)"
    r"|\b(?:so|then|is|are|was|be|thus|hence|therefore|gets?|gives?|us|ha(?:ve|s|d)|compute|calculate|now"
    r"|since|because|but|that|that's|it's|equals|makes?|costs?|total|first|next|finally|know|yields|becomes"
    r"|find|think|see|obtain|check|okay|well|wait|uses?|needs?|earns?|spends?|pays?|takes?|leaves|leaving"
    r"|giving|calculating|computing|evaluating|also|here|again|similarly)|(?:^|[.!?] )[ *]*and"
    r"|所以|因此|因为|那么|计算|得到|等于|[是为得即有则共])[ *]*\Z",
    re.IGNORECASE,
)
# "Multiplying 12 × 17" names the operation that follows; "multiplying 2 + 3" goes on from something else.
_NAMED_OPERATION = re.compile(
    r"(?:multiply(?:ing)?[ *]*\n[^-+/÷]+|add(?:ing)?[ *]*\n[0-9., +]+|subtract(?:ing)?[ *]*\n[0-9., ]+[-−][0-9., ]+"
    r"|divid(?:e|ing)[ *]*\n[0-9., ]+(?:[/÷]|\\div)[0-9., ]+)\Z",
    re.IGNORECASE,
)
_UNIT = re.compile(
    r"(?<=[0-9])(?: |\\[,; ])*\\(?:text|mathrm)\{ *(\(?[A-Za-z][A-Za-z /-]*\)?) *\}(?:\^\{?[23]\}?)?"
)
_NO_UNIT = re.compile(
    r"\b(?:of|and|or|to|by|is|times|plus|minus|over|mod|off|more|less|squared|cubed|half|dozens?|hundred|thousand"
    r"|\w+illion|per ?cent|[kie]|pi|base|remainder)\b",
    re.IGNORECASE,
)
_SUPPOSED = re.compile(
    r"(?:\b(?:if|whether|suppos\w+|assum\w+|claim\w*|say|says|said|wrote|writes?|would|pretend|imagine|why"
    r"|prove|proof|false|wrong|incorrect\w*|mistake\w*|error|not|never|cannot|defin\w+|puzzle|riddle"
    r"|approx\w*|roughly|about|estimat\w+)\b|n't|假设|如果|是否|错|约)(?:[^.\n。]|\.[0-9])*\Z",
    re.IGNORECASE,
)
_RIGHT = re.compile(
    rf" *(?:\*\*|\\boxed\{{|\\mathbf\{{)?(?:\\?\$)?(?P<written>(?P<sign>[-−]?)"
    rf"(?:(?P<frac>\\[dt]?frac)\{{(?P<p>[0-9]+)\}}\{{(?P<q>[1-9][0-9]*)\}}"
    rf"|(?P<a>[0-9]+)/(?P<b>[1-9][0-9]*)|(?P<number>{NUMERAL})))"
)
_CLOSERS = r"(?:\}|\*\*(?! *[0-9(])|\$|\\[)\]]| )*"
_ENDED = re.compile(
    _CLOSERS + r"(?:\Z|\n\s*(?![\s+×÷])|[.,;](?:\*\*|\$|\\[)\]])*(?:\s|\Z)|[。，；]|\\\\(?![\s&]*[-+]))"
)
_WORD = re.compile(
    _CLOSERS
    + r"(?:(?<= )|(?:\\[,; ] *)?\\text\{ *)([A-Za-z]{2,}|(?<=[{ ])[a-z](?= *\}))|[ ]*([\u4e00-\u9fff])"
)
_CONTINUES = re.compile(
    r"times|plus|minus|over|divided|multiplied|squared|cubed|to|point|factorial|mod\w*|in|base|rem\w*|with"
    r"|per\w*|pi|sqrt|root|log|ln|sin|cos|tan|or|ish|approx\w*|less|more|[加减乘除余的倍分点又多左]",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Left:
    """The expression before an equals sign. `readings` holds its value, and then any other it could mean."""

    text: str
    readings: tuple[Value, ...]
    #: Units or words may rescale the right side, so only a near miss is a slip.
    loose: bool = False


@dataclass(frozen=True, slots=True)
class Wrong:
    """A wrong right-hand side. It is `plain` if nothing written after it could excuse it."""

    start: int
    written: str
    right: str
    plain: bool


def read_left(before: str, *, worded: bool = False) -> Left | None:
    """The whole numeric expression that `before` ends with, if its sentence asserts it.

    `worded` says that a word such as "is" follows, and not an equals sign.
    """
    with_units = before.removesuffix("&")
    before = _UNIT.sub("", with_units)
    if before.endswith("!"):
        return None
    word = _IN_WORDS.search(before, max(0, len(before) - 60))
    if word:
        before = f"{before[: word.start()]} {_SIGNS[word[1]]} {before[word.end() :]}"
    run = _LEFT_REVERSED.match(before[: -_MAX_LEFT - 1 : -1])
    if not run or run.end() >= _MAX_LEFT - 8:
        return None
    head, text = before[: len(before) - run.end()], run[0][::-1].strip()
    if not _OPERATION.search(text) or (word and len(_OPERATION.findall(text)) > 1):
        return None
    above, _, line = head.rpartition("\n")
    if not line and (above.rstrip().endswith((*"+-×÷/(", "\\times", "\\cdot")) and above[-3:] != "---"):
        return None
    bullet = not line and text.startswith(("- ", "* "))
    text = text[2 * bullet :].removeprefix("**").strip()
    # After other text, a spaced minus takes something away from that text.
    if text.startswith(("- ", "− ", "–", "+")) or not (
        _OPENING.search(line[-40:]) or _NAMED_OPERATION.search(f"{line[-20:]}\n{text}")
    ):
        return None
    units = _units_from(with_units, len(head))
    # "Since 2/3 is 8" speaks of a share.
    if not _units_agree(units, text) or (worded and _RIGHT.fullmatch(text)):
        return None
    value = evaluate(text)
    if value is None or _SUPPOSED.search(head[-100:]):
        return None
    # 10-20 is a range, and 5-3-1 a score or a date.
    if re.fullmatch(r"[0-9]+(?:[-–][0-9]+)+", text) and value.exact < 0:
        return None
    readings = [value, *filter(None, map(evaluate, _bracketings(text)))]
    if bullet and (negated := evaluate("-" + text)):
        readings.append(negated)
    if bits := re.fullmatch(r"([0-9]+) \^ ([0-9]+)", text):
        readings.append(Value(Fraction(int(bits[1]) ^ int(bits[2])), Fraction(0)))
    text = text.removeprefix("$") if text.count("$") == 1 else text
    return Left(text, tuple(readings), loose=worded or bool(units))


def _units_from(text: str, start: int) -> list[str]:
    """The units of `text` that stand after `start`, which is counted as if they were all cut out."""
    units, cut = [], 0
    for unit in _UNIT.finditer(text):
        if unit.start() - cut > start:
            units.append(unit[1].strip())
        cut += len(unit[0])
    return units


def _units_agree(units: list[str], expression: str) -> bool:
    """Hours and minutes cannot be added as they stand. A label in brackets is no unit."""
    names = {unit.removesuffix("s") for unit in units if unit[0] != "("}
    return not any(map(_NO_UNIT.search, names)) and (len(names) < 2 or not re.search("[-+−]", expression))


def _bracketings(text: str) -> list[str]:
    """What a formula may have been before it was typed on one line, as -8/2*2 from -b/2a."""
    found = [re.sub(r"(?<=[-+*×·(]) ?(-[0-9.]+)(?=[\^²])", r"(\1)", text)]
    if fraction := re.fullmatch(r"([^/]*[^/ ])/([^/ ][^/]*)", text):
        top, bottom = fraction.groups()
        product = re.sub(r"^([0-9.]+(?: ?(?:[*×·]|\\times|\\cdot) ?-?[0-9.]+)+)", r"(\1)", bottom)
        found += [f"({top})/({bottom})", f"({top})/{bottom}", f"{top}/({bottom})", f"{top}/{product}"]
    return [reading for reading in found if reading != text]


def reduces(left: Left, sequel: str) -> bool:
    """Whether `sequel` ends with `left` worked out further, as when a candidate is put into an equation."""
    run = _LEFT_REVERSED.match(sequel.removesuffix("=").removesuffix("&")[::-1])
    text = run[0][::-1].strip().removeprefix("- ") if run and sequel.endswith("=") else ""
    value = evaluate(text) if text and text != left.text else None
    return value is not None and value.exact == left.readings[0].exact


def read_right(left: Left, after: str) -> Wrong | None:
    """The number that `after` starts with, if it is the whole right-hand side and cannot be `left`."""
    match = _RIGHT.match(after)
    if not match:
        return None
    exact = left.readings[0].exact
    digits = plain_digits(match["number"] or "")
    size = Fraction(digits or f"{match['p'] or match['a']}/{match['q'] or match['b']}")
    written = -size if match["sign"] else size
    if any(_agrees(value, written, digits) for value in left.readings) or _is_binary(left.text, digits):
        return None
    # One fraction set against another is a proportion under test.
    if not digits and _RIGHT.fullmatch(left.text):
        return None
    near = bool(exact) and Fraction(2, 3) < written / exact < Fraction(3, 2)
    if left.loose and not near:
        return None
    if not _ENDED.match(after, match.end()):
        # A noun may be a unit that rescales the number (2 × 30 = 1 hour), but then the two are far apart.
        word = _WORD.match(after, match.end())
        if not word or not near or _CONTINUES.fullmatch(word[1] or word[2]):
            return None
    right = _styled(exact, match)
    return Wrong(match.start("written"), match["written"], right, near and size >= 1000)


def _agrees(value: Value, written: Fraction, digits: str) -> bool:
    error = abs(value.exact - written)
    if error <= value.slack:
        return True
    if not digits:
        return False
    places = len(digits.partition(".")[2])
    unit = Fraction(1, 10**places)
    # Rounding up, down or to the nearest all stay within one unit of the last place.
    if error < unit + value.slack:
        return True
    if places:
        return places >= 12 and error < abs(value.exact) / 10**14  # floating point: 0.30000000000000004
    zeros = len(digits) - len(digits.rstrip("0"))
    enough = 2 if value.exact.denominator == 1 else 1
    return bool(written) and zeros >= enough and error <= min(Fraction(10**zeros, 2), abs(written) / 20)


def _is_binary(expression: str, digits: str) -> bool:
    if not digits or re.search("[2-9.]", expression + digits):
        return False
    value = evaluate(re.sub("[01]+", lambda bits: str(int(bits[0], 2)), expression))
    return value is not None and value.exact == int(digits, 2)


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
