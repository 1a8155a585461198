"""Tells a reply that repeats itself without end from one that is only regular, such as a table."""

from collections.abc import Sequence

MAX_PERIOD = 600
MIN_REPEATS = 4


def repeated_tail(ids: Sequence[int], min_length: int) -> int:
    """If `ids` end in one passage said over and over for `min_length` tokens, how many of them are repeats; else 0."""
    last = len(ids) - 1
    for period in range(1, min(MAX_PERIOD, len(ids) // MIN_REPEATS) + 1):
        if ids[last] == ids[last - period]:
            length = max(min_length, MIN_REPEATS * period)
            if length <= len(ids) and ids[-length:-period] == ids[period - length :]:
                return (length // period - 1) * period
    return 0
