"""A column of durations, such as 7:30, as numbers. They get no figures, but they can show that a row is a total."""

import re
from collections.abc import Container, Sequence

from tabthink.documents.tables.sums import Numbers

_DURATION = re.compile(r"(\d{1,6}):([0-5]\d)(?::([0-5]\d))?")
_DAY = 24 * 60 * 60


def summed_durations(cells: Sequence[str], worded: Container[int]) -> Numbers | None:
    """The column in seconds, if a row of it is the sum of the rows before it.

    Times of day are written the same way, and add up only by chance. So that row must be one of the `worded`, which have a
    word such as "Total", or be longer than a day.
    """
    if not any(map(_DURATION.fullmatch, cells[:20])):
        return None
    seconds = [*map(_seconds, cells)]
    total, count = 0.0, 0
    for at, value in enumerate(seconds):
        if value and value == total and count > 1 and (at in worded or value >= _DAY):
            return Numbers(seconds, 1 if any(each and each % 60 for each in seconds) else 60)
        total, count = total + (value or 0), count + bool(value)
    return None


def _seconds(cell: str) -> float | None:
    match = _DURATION.fullmatch(cell)
    return 3600 * int(match[1]) + 60 * int(match[2]) + int(match[3] or 0) if match else None
