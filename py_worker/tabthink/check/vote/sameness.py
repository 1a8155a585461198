"""Whether two final answers say the same, as mathematics or as words. No SymPy."""

import cmath
import re
from dataclasses import dataclass
from fractions import Fraction

from tabthink.check.notation.evaluate import evaluate
from tabthink.check.notation.spelling import is_math, join_thousands, normalise, split_outside

#: Each line is a kind of quantity: the size of each of its units, and that unit's names.
_UNITS = """1 $ dollar usd buck 美元; 1/100 ¢ cent
1 € euro
1 ¥ 元 yuan
1/100 % percent
1 ° degree
1 sec second 秒; 60 min minute 分钟; 3600 h hr hour 小时; 86400 day 天; 604800 week
1 month; 12 year 年
1/1000 mm millimeter millimetre; 1/100 cm centimeter centimetre 厘米; 1 m meter metre 米; 0.0254 inch inche; \
1000 km kilometer kilometre 千米 公里; 0.3048 ft foot feet; 0.9144 yd yard; 1609.344 mi mile
1 g gram 克; 1000 kg kilogram 千克 公斤; 453.59237 lb pound; 28.349523125 oz ounce
1 ml milliliter millilitre 毫升; 1000 l liter litre 升"""
_UNIT_OF = {
    name: (kind, Fraction(size))
    for kind in _UNITS.splitlines()
    for size, *names in map(str.split, kind.split(";"))
    for name in names
}
_SYNONYMS = {"celsius": "c", "fahrenheit": "f", "square": "2", "cubic": "3", "hour": "h"}
_SCALES = {"thousand": 10**3, "million": 10**6, "billion": 10**9, "万": 10**4, "亿": 10**8}
_NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve"
NUMBER_WORDS = {word: str(value) for value, word in enumerate(_NUMBERS.split())}
_QUANTITY = re.compile(
    r"(?P<sign>-?) ?(?P<money>[€£¥]?) ?(?:(?:(?P<whole>[0-9]+) ?)??"
    r"(?:\\frac\{(?P<p>-?[0-9]+)\}\{(?P<q>[1-9][0-9]*)\}|(?<![0-9])(?P<a>[0-9]+) ?/ ?(?P<b>[1-9][0-9]*))"
    rf"|(?P<decimal>[0-9]*\.?[0-9]+)) ?(?P<scale>{'|'.join(_SCALES)})? ?"
    r"(?P<unit>(?:[%°¢€]|[^\W\dπθ])(?:[^\W\d]|[ /'.-]|\^\{?[23]\}?)*)?"
)
_NOT_A_UNIT = re.compile(r"\b(?:or|and|not|sqrt|ln|log|sin|cos|tan|squared|cubed)\b")
_HOURS_AND_MINUTES = r"^([0-9]+) hours?,? (?:and )?([0-9]+) minutes?"
_MAX_LENGTH = 300


@dataclass(frozen=True, slots=True)
class _Quantity:
    value: Fraction
    places: int  # decimal places as written
    unit: tuple[str, Fraction] | None  # its kind and size, if it is one of _UNITS
    words: frozenset[str]  # the other words after it, as in "5 °C" and "3 km north"


def same_answer(a: str, b: str) -> bool:
    """Whether two final answers, as written, are one answer.

    1/2, 0.5, 50% and \\frac12 are; so are $18 and 18 dollars, 2 hours and 120 minutes, 2(x+1) and 2x+2,
    "x = 2 or x = 3" and "3, 2", "Paris" and "paris.". A number with no unit is the same as that number with
    any, and a decimal of two places or more is the same as a longer number that rounds to it.
    """
    return a == b or (max(len(a), len(b)) <= _MAX_LENGTH and _same(_tidy(a), _tidy(b)))


def is_value(text: str) -> bool:
    """Whether `text` is only mathematics: numbers with their units, formulas, or a list of those."""
    bare = r"^[A-Za-z] ?[=≈<>≤≥] ?|^[(\[](?=.*,)|(?<=,)([^,]+)[)\]]$"
    items = [re.sub(bare, r"\1", it) for it in _items(_tidy(text[:_MAX_LENGTH]))]
    values = [(it, _quantity(it)) for item in items for it in split_outside(item, ",")]
    return bool(values) and all(
        len(quantity.words) < 3 if quantity else re.search(r"[0-9π]", it) and _value(it, None) is not None
        for it, quantity in values
    )


def same_sentence(a: str, b: str) -> bool:
    """Whether two sentences are the same, but for a pronoun in place of the other's subject."""
    short, long = sorted((it.casefold().replace("**", "").split() for it in (a, b)), key=len)
    subject = long[: len(long) - len(short) + 1]
    named = short[:1] in (["it"], ["he"], ["she"], ["they"]) and len(subject) == 2 and subject[0] == "the"
    return short == long or (named and len(short) > 2 and long[len(subject) :] == short[1:])


def _tidy(text: str) -> str:
    # `normalise` takes a dollar sign for a delimiter.
    price = re.fullmatch(r"(-?)\\?\$ ?([0-9][^$]*?)(?<!dollars)", text.strip())
    text = join_thousands(normalise(text)).strip(" \"'").rstrip(".")
    text = text.replace("\\matrix", "")
    text = re.sub(_HOURS_AND_MINUTES, lambda it: f"{int(it[1]) * 60 + int(it[2])} minutes", text)
    text = re.sub(r"(?i)^(?:about|approximately|≈) ?", "", text)
    text = re.sub(r"^[A-Za-z]+", lambda word: NUMBER_WORDS.get(word[0].lower(), word[0]), text)
    return re.sub(r"([0-9](?: [a-z]+illion)?)(?: [a-z ]+)?$", r"\1 dollars", text) if price else text


def _same(a: str, b: str) -> bool:
    if _words(a) == _words(b) or same_sentence(a, b):
        return True
    these, those = _items(a), _items(b)
    if len(these) != len(those):
        return False
    if len(these) > 1:
        return all(sum(_same(x, y) for y in these) == sum(_same(x, y) for y in those) for x in these + those)
    (name, a), (other_name, b) = _labelled(these[0]), _labelled(those[0])
    if name and other_name and name != other_name:
        return False
    ordered = [split_outside(it[1:-1], "[,;]") if re.fullmatch(r"[(\[].*[)\]]", it) else [] for it in (a, b)]
    if len(ordered[0]) == len(ordered[1]) > 1:
        return (a[0], a[-1]) == (b[0], b[-1]) and all(map(_same, *ordered))
    x, y = _quantity(a), _quantity(b)
    if x and y:
        return _same_quantity(x, y)
    u, v = _value(a, x), _value(b, y)
    if u is None or v is None:
        return _words(a) == _words(b)
    places = max(it.places if it else 0 for it in (x, y))
    return cmath.isclose(u, v, rel_tol=1e-12, abs_tol=10**-places / 2 if places >= 2 else 1e-15)


def _words(text: str) -> str:
    text = re.sub(r"(?i)^(?:the|an?) (?=[a-z]{2})|^\((?=[A-Z]\)$)|(?<=^\([A-Z])\)$", "", text)
    return re.sub(r"(?<![0-9])\s|\s(?![0-9])|\{(?=\w\})|(?<=\{\w)\}", "", text).casefold()


def _items(text: str) -> list[str]:
    """The members of an answer that is a list in no order."""
    items = split_outside(re.sub(r"^⦃(.*)⦄$", r"\1", text), r"[,;∪或和]|\b(?:and|or)\b")
    return [item.replace("±", sign) for item in items for sign in ("+-" if "±" in item else "+")] or [text]


def _labelled(text: str) -> tuple[str, str]:
    match = re.fullmatch(r"([A-Za-zθ])(?:_\{?[0-9]\}?)? ?[=≈∈] ?([^=]+)", text)
    return (match[1], match[2]) if match else ("", text)


def _quantity(text: str) -> _Quantity | None:
    match = _QUANTITY.fullmatch(text)
    words = match["unit"] or "" if match else ""
    name = re.match(r"°|[^ /^.]*", match["money"] or words.lower()) if match else None
    if not match or not name or _NOT_A_UNIT.search(words):
        return None
    unit = _UNIT_OF.get(name[0]) or _UNIT_OF.get(name[0].removesuffix("s"))
    # 2x is algebra, and so is 2m. "2 m" is a length.
    if words[:1].isalpha() and is_math(name[0]) and not (unit and f" {words}" in text):
        return None
    value = Fraction(match["decimal"] or f"{match['p'] or match['a']}/{match['q'] or match['b']}")
    value = (value + int(match["whole"] or 0)) * _SCALES.get(match["scale"], 1)
    places = 0 if match["scale"] else len((match["decimal"] or "").partition(".")[2])
    rest = words.lower().removeprefix(name[0] if unit and not match["money"] else "")
    others = [_SYNONYMS.get(word, word.removesuffix("s")) for word in re.findall(r"[^\W\d]+|[23]", rest)]
    return _Quantity(-value if match["sign"] else value, places, unit, frozenset(others) - {"", "per"})


def _same_quantity(x: _Quantity, y: _Quantity) -> bool:
    # "3 cats" and "3 black cats" may be one answer, but "3 cats" is neither "3 dogs" nor "3 kg".
    mixed = any(a.unit and not b.unit and b.words - a.words for a, b in ((x, y), (y, x)))
    if mixed or not (x.words <= y.words or y.words <= x.words):
        return False
    if x.unit and y.unit and x.unit != y.unit:
        return x.unit[0] == y.unit[0] and x.value * x.unit[1] == y.value * y.unit[1]
    for this, that in ((x, y), (y, x)):
        percent = this.unit is not None and "%" in this.unit[0] and not that.unit
        for value in (that.value, that.value * 100) if percent else (that.value,):
            longer = (value * 10**this.places).denominator > 1
            close = this.places >= 2 and longer and abs(this.value - value) * 10**this.places * 2 <= 1
            if this.value == value or (close and abs(this.value) * 10**this.places >= 10):
                return True
    return False


def _value(text: str, quantity: _Quantity | None) -> complex | None:
    if quantity:
        return complex(min(quantity.value, Fraction(10**300)))
    text = re.sub(r"(?<=[0-9}π)]) (?:square |cubic )?(?:cm|[a-z]{4,})(?:\^\{?[23]\}?)?$", "", text)
    value = evaluate(text) if all(map(is_math, re.findall(r"\\?[A-Za-z]+", text))) else None
    return None if value is None or (isinstance(value, Fraction) and abs(value) > 10**300) else complex(value)
