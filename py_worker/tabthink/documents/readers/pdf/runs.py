"""Cuts the lines of a PDF page into runs: letters on one baseline that follow one another closely."""

import ctypes
import math
import re
import statistics
from bisect import bisect_left
from dataclasses import dataclass
from itertools import chain, count, pairwise
from operator import sub

import pypdfium2 as pdfium

from tabthink.documents.layout.pieces import Piece
from tabthink.documents.marks import Style
from tabthink.documents.readers.pdf.bulk import handle, letter_places, pointer, unchecked
from tabthink.documents.readers.pdf.view import View

#: The least gap that is a space, as a share of the font's size.
SPACE = 0.17
#: PDFium joins a line that ends in a hyphen to the next, with U+0002 or U+FFFE between them.
_LINE = re.compile("[^\r\n\x02\ufffe ][^\r\n\x02\ufffe]*[\x02\ufffe]?")
#: In a shorter line, any space that PDFium made up may be a gap between cells.
_PROSE = 40
_SPACES = re.compile(" ")
_DIGITS = b"0123456789"


@dataclass(slots=True)
class Run:
    #: Places in the page's text. `end` is not included.
    start: int
    end: int
    words: str
    left: float
    right: float
    baseline: float
    #: Of its font, in points.
    size: float
    style: Style = ""

    def piece(self, text: str, left: float, right: float) -> Piece:
        return Piece(
            text.strip(), left, self.baseline - 0.9 * self.size, right, self.baseline + 0.25 * self.size
        )


class Runs:
    def __init__(
        self, letters: pdfium.PdfTextPage, text: str, view: View, rules: list[Piece], *, draws_spaces: bool
    ) -> None:
        """`text` has a character for each of PDFium's, and `rules` are the page's thin level lines.

        `draws_spaces` is for a program that draws every space, so that any other gap is between cells.
        """
        self.text, self.draws_spaces, self._letters, self._view = (
            text,
            draws_spaces,
            handle(letters.raw),
            view,
        )
        self._rules = sorted(rules, key=lambda rule: rule.middle)
        self._levels = [rule.middle for rule in self._rules]
        self._floats, self._doubles = (ctypes.c_float * 6)(), (ctypes.c_double * 4)()
        self._pointers = [pointer(self._doubles, 8 * at) for at in range(4)]
        self._to_floats = pointer(self._floats)

    def all(self) -> list[Run]:
        """In the order of drawing."""
        runs: list[Run] = []
        in_table = False
        for found in _LINE.finditer(self.text):
            line = range(found.start(), found.start() + len(found[0].rstrip()))
            # The row of a table that has the longest cells may look like prose.
            if not in_table and (plain := self._plain(line)):
                runs.append(plain)
                continue
            runs += (added := self._by_letter(line))
            in_table = any(run.left - before.right > run.size for before, run in pairwise(added))
        return runs

    def is_made_up(self, place: int) -> bool:
        """Whether PDFium put a space there for a gap, and the file draws none."""
        return bool(unchecked("FPDFText_IsGenerated")(self._letters, place))

    def rules_between(self, top: float, bottom: float) -> list[Piece]:
        return self._rules[bisect_left(self._levels, top) : bisect_left(self._levels, bottom)]

    def _font_size(self, place: int) -> float:
        unchecked("FPDFText_GetMatrix")(self._letters, place, self._to_floats)
        size = unchecked("FPDFText_GetFontSize", ctypes.c_double)(self._letters, place)
        return float(abs(size) * math.hypot(*self._floats[2:4]))

    def _plain(self, line: range) -> Run | None:
        """A line of plain prose as one run. This takes a few calls, where `_by_letter` takes two for each letter."""
        words = self.text[line.start : line.stop]
        if self._view.turns or len(words.encode("ascii", "ignore").translate(None, _DIGITS)) < max(
            8, 0.85 * len(words)
        ):
            return None
        if len(words) < _PROSE and any(
            self.is_made_up(line.start + found.start()) for found in _SPACES.finditer(words)
        ):
            return None
        letters, doubles, pointers = self._letters, self._doubles, self._pointers
        unchecked("FPDFText_GetCharOrigin")(letters, line.start, *pointers[:2])
        left, baseline = doubles[:2]
        size = self._font_size(line.start)
        unchecked("FPDFText_GetLooseCharBox")(letters, line.stop - 1, self._to_floats)
        _, top, right, bottom = self._floats[:4]
        # Letters are on average about half as wide as their size, unless there are gaps between them.
        if not (
            bottom - 0.1 * size < baseline < top
            and 0.3 < (right - left) / (size * len(line) or math.inf) < 0.55
        ):
            return None
        # PDFium gives the inked bounds of each stretch that is drawn in one go.
        stretches, end = unchecked("FPDFText_CountRects")(letters, line.start, len(line)), left
        for at in range(stretches if stretches > 1 else 0):
            unchecked("FPDFText_GetRect")(letters, at, *pointers)
            start, upper, stop, lower = doubles[:]
            lowered = upper < baseline + 0.4 * size or (
                stop - start < 1.2 * size and lower < baseline - 0.04 * size
            )
            if lower > baseline + 0.2 * size or lowered or not -0.3 < (start - end) / size < 0.5:
                return None
            end = stop
        run = Run(line.start, line.stop, words, left, right, -baseline, size)
        return None if self._rules and self._striking(run) else run

    def _by_letter(self, line: range) -> list[Run]:
        sides, origins = letter_places(self._letters, line)
        lefts, tops, rights, bottoms = self._view.sides(*sides)
        levels, text, start = self._view.baselines(*origins), self.text, line.start
        drawn = [at for at, top, bottom in zip(count(), tops, bottoms, strict=False) if top != bottom]
        if not drawn:
            return []
        first, last, size = drawn[0], drawn[-1], self._size(start + drawn[0], sides)
        if levels[last] != levels[first] and len({levels[at] for at in drawn}) > max(3, 0.8 * len(drawn)):
            # It runs up or down the page, or at a slant.
            words = text[start + first : start + last + 1]
            return [Run(start + first, start + last + 1, words, min(lefts), max(rights), levels[first], size)]
        least, slack, tight = SPACE * size, 0.04 * size, self.draws_spaces
        breaks = [
            (before, at)
            for before, at in pairwise(drawn)
            if not (-4 < lefts[at] - rights[before] < least and -slack < levels[at] - levels[before] < slack)
            or (tight and at - before > 1)
        ]
        whole = Run(start, line.stop, "", lefts[first], max(rights), levels[drawn[len(drawn) // 2]], size)
        struck = self._struck(whole, lefts, rights, levels) if self._rules else set()
        if struck:
            breaks = sorted(
                {*breaks, *(pair for pair in pairwise(drawn) if (pair[0] in struck) != (pair[1] in struck))}
            )
        edges = [first, *chain.from_iterable(breaks), last]
        return [
            Run(
                start + at,
                start + end + 1,
                text[start + at : start + end + 1],
                lefts[at],
                rights[end],
                levels[at],
                size if levels[at] == levels[first] else self._size(start + at, sides),
                "struck" if at in struck else "",
            )
            for at, end in zip(edges[::2], edges[1::2], strict=True)
        ]

    def _size(self, place: int, sides: list[list[float]]) -> float:
        """A font that is made of small pictures may name any size, and is then measured by its line's letters."""
        size = self._font_size(place)
        if 0.5 * size < sides[1][0] - sides[3][0] < 2 * size:
            return size
        left, top, right, bottom = (side[:12] for side in sides)
        extent = statistics.median_high(map(max, map(sub, top, bottom), map(sub, right, left)))
        return size if 0.3 * extent < size < 4 * extent else extent or 1

    def _struck(self, line: Run, lefts: list[float], rights: list[float], levels: list[float]) -> set[int]:
        """The letters under each rule that starts and ends about where they do."""
        struck: set[int] = set()
        for rule in self._striking(line):
            crossed = [
                at
                for at, level in enumerate(levels)
                if rule.left < (lefts[at] + rights[at]) / 2 < rule.right
                and 0.15 < (level - rule.middle) / line.size < 0.5
            ]
            words = "".join(self.text[line.start + at] for at in crossed)
            if len(words) > 1 or words.isdigit():
                overhang = max(lefts[crossed[0]] - rule.left, rule.right - rights[crossed[-1]])
                struck.update(crossed if overhang < 0.7 * line.size else [])
        return struck

    def _striking(self, line: Run) -> list[Piece]:
        """The rules through the middle of a line. One that reaches far beyond it belongs to a chart or a table."""
        rules = self.rules_between(line.baseline - 0.5 * line.size, line.baseline - 0.15 * line.size)
        return [
            rule
            for rule in rules
            if line.left - line.size < rule.left and rule.right < line.right + line.size
        ]
