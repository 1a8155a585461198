"""States that read text a character at a time, and write JSON for what they have read."""

import json
import math
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction

#: The states that may come next, the preferred one first. They are made on demand, since a schema may be recursive.
Then = Callable[[], Iterable["State"]]
#: A state, with the JSON that was written on the way to it.
Step = tuple["State", str]

_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "\\": "\\", '"': '"', "'": "'"}
_BEGUN_ESCAPE = re.compile(
    r"\\(u[0-9a-fA-F]{0,3}|ud[89ab][0-9a-f]{2}(\\(ud?[c-f]?[0-9a-f]?)?)?)?", re.IGNORECASE
)
_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][+-]?[0-9]{1,2})?")
_LONGEST_NUMBER = 400


def entered(states: Iterable["State"], written: str = "") -> Iterator[Step]:
    """Passes through the literals that are empty."""
    for state in states:
        if isinstance(state, Literal) and not state.text and state.then:
            yield from entered(state.then(), written + state.json)
        else:
            yield state, written


@dataclass(slots=True, frozen=True)
class Literal:
    """Reads `text`, and writes `json`."""

    text: str
    json: str
    then: Then | None

    def read(self, character: str) -> Iterable[Step]:
        if self.text[:1] != character:
            return ()
        return entered([Literal(self.text[1:], self.json, self.then)])

    def suggestions(self) -> Iterable[str]:
        return [self.text]


END = Literal("", "", None)


@dataclass(slots=True, frozen=True)
class String:
    """Reads any text up to `closer`, and writes it as the rest of a JSON string."""

    closer: str
    then: Then
    escapes: bool = False
    #: It is a key without quotes, and so a single word.
    bare: bool = False
    #: How many more characters it needs, and may have.
    least: float = 0
    most: float = math.inf
    #: What may be the start of the closer, or of an escape.
    held: str = ""

    def read(self, character: str) -> Iterable[Step]:
        held = self.held + character
        if held == self.closer:
            return entered(self.then(), '"') if self.least <= 0 else ()
        if self.escapes and held[0] == "\\":
            if _BEGUN_ESCAPE.fullmatch(held):
                return [(replace(self, held=held), "")] if self.most > 0 else ()
            if held[1] != "u":
                # As in Python, a backslash that starts no escape stays.
                return self._with(_ESCAPES.get(held[1], held), "")
            try:
                return self._with(json.loads(f'"{held}"').encode(errors="replace").decode(), "")
            except ValueError:
                return ()
        start = next(at for at in range(len(held) + 1) if self.closer.startswith(held[at:]))
        return self._with(held[:start], held[start:])

    def _with(self, text: str, held: str) -> Iterable[Step]:
        if len(text) > self.most or (self.bare and not re.fullmatch(r"[\w$.-]*", text)):
            return ()
        state = replace(self, least=self.least - len(text), most=self.most - len(text), held=held)
        return [(state, json.dumps(text, ensure_ascii=False)[1:-1])]

    def suggestions(self) -> Iterable[str]:
        if not self.closer.startswith(self.held):
            return "\\udc0"
        return [self.closer[len(self.held) :]] if self.least <= 0 else "_"


@dataclass(slots=True, frozen=True)
class Bound:
    value: Fraction
    exclusive: bool = False


@dataclass(slots=True, frozen=True)
class Number:
    """Reads a number, and takes no digit after which it could not end within its bounds."""

    then: Then
    whole: bool
    low: Bound | None
    high: Bound | None
    text: str = ""

    def read(self, character: str) -> Iterator[Step]:
        text, bounded = self.text + character, self.low or self.high
        if character not in ("-0123456789" if self.whole else "-.0123456789" + "eE+" * (not bounded)):
            return
        is_number = _NUMBER.fullmatch(text)
        if not (is_number or _NUMBER.fullmatch(text + "0")) or len(text) > _LONGEST_NUMBER:
            return
        if not bounded or self._may_fit(text):
            yield replace(self, text=text), ""
        if is_number and (not bounded or self._reaches(Fraction(text), None, self.low, self.high)):
            yield from entered(self.then(), text)

    def _may_fit(self, text: str) -> bool:
        """Whether some number that starts with `text` lies within the bounds."""
        low, high = self.low, self.high
        if text[0] == "-":
            low, high = (it and Bound(-it.value, it.exclusive) for it in (high, low))
        if not (digits := text.lstrip("-")):
            return high is None or high.value > 0
        start, (whole, point, decimals) = Fraction(digits.rstrip(".")), digits.partition(".")
        end = start + Fraction(1, 10 ** len(decimals))
        scales = [1] if point or whole == "0" else [10**power for power in range(40)]
        return any(self._reaches(start * scale, end * scale, low, high) for scale in scales)

    @staticmethod
    def _reaches(start: Fraction, end: Fraction | None, low: Bound | None, high: Bound | None) -> bool:
        """Whether the numbers from `start` up to `end`, or else `start` alone, meet the bounds."""
        if high and (start > high.value or (high.exclusive and start == high.value)):
            return False
        if low is None:
            return True
        return end > low.value if end else start > low.value or (start == low.value and not low.exclusive)

    def suggestions(self) -> Iterable[str]:
        return "0123456789-."


State = Literal | String | Number
