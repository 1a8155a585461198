"""Finds a passage that is said over and over at the end of some tokens, or of a text."""

import re
from collections.abc import Sequence

MAX_PERIOD = 600
MIN_REPEATS = 4
#: No loop is shorter than this many tokens, so none is shorter than this many characters.
MIN_LENGTH = 192
_MAX_CHARACTERS = 8 * MAX_PERIOD


def period_of(items: Sequence[object], min_length: int, min_repeats: int, longest: int) -> int:
    """The length of the passage in whose repeats `items` end; 0 if there are not `min_repeats` of any."""
    for period in range(1, min(longest, len(items) // min_repeats) + 1):
        if items[-1] == items[-1 - period]:
            length = max(min_length, min_repeats * period)
            if length <= len(items) and items[-length:-period] == items[period - length :]:
                return period
    return 0


def repeated_tail(
    items: Sequence[object], min_length: int, min_repeats: int = MIN_REPEATS, longest: int = MAX_PERIOD
) -> int:
    """If `items` end in a loop of at least `min_length`, how many of the last ones are repeats; else 0."""
    if not (period := period_of(items, min_length, min_repeats, longest)):
        return 0
    start = len(items) - period
    while start > 0 and items[start - 1] == items[start - 1 + period]:
        start -= 1
    return len(items) - start - period


def without_repeats(text: str) -> str:
    """`text`, with a passage that it ends by repeating said only once."""
    repeats = repeated_tail(text, MIN_LENGTH, longest=_MAX_CHARACTERS)
    end = len(text) - repeats
    # The first repeat may start within a word, which is then kept whole.
    rest_of_word = re.compile(r"(?<=[A-Za-z])[A-Za-z]{1,20}\b").match(text, end)
    return text[: rest_of_word.end() if rest_of_word else end]
