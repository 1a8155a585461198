"""Reads the lines of a picture, and puts them together as its text."""

import re
import statistics
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from tabthink.documents.layout.columns import rows_in_reading_order
from tabthink.documents.layout.grids import lines_of
from tabthink.documents.layout.pieces import Piece
from tabthink.documents.marks import unread
from tabthink.documents.recognition import Runtime, Share
from tabthink.documents.recognition.lines import Floats, Line, Pixels, lines_in

#: A word is doubtful if one of its characters is less likely than this.
DOUBT = 0.8
#: A line is not given at all if its characters are on average less likely than this.
_ILLEGIBLE = 0.6
#: Stand around a doubtful word until the text is complete.
_OPEN, _CLOSE = "\ue000", "\ue001"
_CHINESE = "\u3000-\u9fff\uff00-\uffef"
_WORD = re.compile(f"[{_CHINESE}]|[^\\s{_CHINESE}]+")
_NARROW_PAIR = re.compile("(?=[a-ln-vx-z][a-ln-vx-z ])")
#: Widths are rounded up to this, since a GPU prepares its work anew for each width.
_WIDTH_STEP = 64


@dataclass(slots=True)
class _Read:
    text: str
    probabilities: list[float]

    @property
    def score(self) -> float:
        return statistics.fmean(self.probabilities or [0])

    def marked(self) -> str:
        def mark(word: re.Match[str]) -> str:
            return (
                _OPEN + word[0] + _CLOSE
                if min(self.probabilities[word.start() : word.end()]) < DOUBT
                else word[0]
            )

        return _WORD.sub(mark, self.text).replace(_CLOSE + _OPEN, "").strip()


async def text_in(picture: Pixels, runtime: Runtime, share: Share) -> tuple[str, list[list[int]]]:
    """The text, and the start and the end of each doubtful word in it."""
    lines = await lines_in(picture, runtime)
    if not lines:
        return "", []
    # Class 0 stands between characters, and the last is a space.
    alphabet = ["", *(await runtime.alphabet()).split("\n"), " "]
    angle = float(np.median([line.angle for line in lines]))
    longest = sorted(lines, key=lambda line: -line.length)[:3]
    reads = {id(line): await _read(line.cut_from(picture), runtime, alphabet) for line in longest}
    upside_down = False
    if (score := sum(read.score for read in reads.values())) < 0.9 * len(reads):
        turned = {
            id(line): await _read(line.cut_from(picture)[:, ::-1, ::-1], runtime, alphabet)
            for line in longest
        }
        if upside_down := sum(read.score for read in turned.values()) > score + 0.1 * len(reads):
            reads, angle = turned, angle + np.pi
    pieces = []
    for done, line in enumerate(lines):
        share(done / len(lines))
        if (read := reads.get(id(line))) is None:
            cut = line.cut_from(picture)
            read = await _read(cut[:, ::-1, ::-1] if upside_down else cut, runtime, alphabet)
        # In a script that the model lacks, it may be sure of the spaces and find nothing else.
        letters = len("".join(read.text.split()))
        if read.score >= _ILLEGIBLE and letters > max(0, line.length / line.height / 4 - 1):
            pieces.append(_piece(read.marked(), line, angle))
        elif line.is_long or read.text.strip():
            pieces.append(_piece(unread("unclear text"), line, angle))
    return _without_signs("\n".join(lines_of(rows_in_reading_order(pieces))))


async def _read(cut: Floats, runtime: Runtime, alphabet: list[str]) -> _Read:
    padded = np.pad(cut, ((0, 0), (0, 0), (0, max(-cut.shape[2] % _WIDTH_STEP, 192 - cut.shape[2]))))
    characters: list[str] = []
    probabilities: list[float] = []
    steps: list[int] = []
    last = 0
    # A character may last for several steps.
    for step, (found, probability) in enumerate(zip(*await runtime.read(padded), strict=True)):
        if found and found == last:
            probabilities[-1] = max(probabilities[-1], probability)
        elif found:
            characters.append(alphabet[found])
            probabilities.append(probability)
            steps.append(step)
        last = found
    text = "".join(characters)
    # A letter that the model lacks, or cannot make out, leaves a hole in its word.
    usual = statistics.median([after - before for before, after in pairwise(steps)] or [0])
    for found_pair in _NARROW_PAIR.finditer(text):
        at = found_pair.start()
        if steps[at + 1] - steps[at] > 2 * usual:
            probabilities[at] = min(probabilities[at], _ILLEGIBLE)
    return _Read(text, probabilities)


def _piece(text: str, line: Line, angle: float) -> Piece:
    """Its place on the page, once that is turned straight. The margin that a line is cut with is taken off."""
    (x, y), cos, sin = line.centre, np.cos(angle), np.sin(angle)
    x, y = float(x * cos + y * sin), float(y * cos - x * sin)
    reach, rise = max(line.length / 2 - line.height / 4, line.length / 4), 0.4 * line.height
    return Piece(text, x - reach, y - rise, x + reach, y + rise)


def _without_signs(marked: str) -> tuple[str, list[list[int]]]:
    text, doubtful = "", []
    for at, part in enumerate(re.split(f"[{_OPEN}{_CLOSE}]", marked)):
        if at % 2:
            doubtful.append([len(text), len(text) + len(part)])
        text += part
    return text, doubtful
