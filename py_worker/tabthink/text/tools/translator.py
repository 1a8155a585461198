"""Follows a call that is written in a notation, holds it to its tool's schema, and gives it as JSON."""

from collections.abc import Iterable
from itertools import islice
from os.path import commonprefix

from tabthink.text.tools.automaton import END, State, Step, entered

#: The most readings of the text that are followed at once. Any one of them leads to a call that fits.
_MAX_READINGS = 1000


class CallTranslator:
    """A Translator."""

    def __init__(self, start: Iterable[State]) -> None:
        #: The preferred reading first, each with the JSON that has not been given out.
        self._readings: list[Step] = [*entered(start)]

    @property
    def ended(self) -> bool:
        return self._readings[0][0] is END

    def read(self, text: str) -> str | None:
        readings = self._readings
        for character in text:
            steps = ((state, old + new) for before, old in readings for state, new in before.read(character))
            if not (readings := [*islice(steps, _MAX_READINGS)]):
                return None
        if readings[0][0] is END:
            readings = readings[:1]
        sure = commonprefix([written for _, written in readings])  # noqa: RUF071
        self._readings = [(state, written[len(sure) :]) for state, written in readings]
        return sure

    def suggestions(self) -> list[str]:
        texts = (
            text
            for state, _ in self._readings
            for text in state.suggestions()
            if text and any(state.read(text[0]))
        )
        return [*dict.fromkeys(texts)]
