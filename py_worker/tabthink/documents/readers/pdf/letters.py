"""From the runs of a PDF page to pieces of text: parted at wide gaps, with raised and struck text marked."""

from bisect import bisect_left
from functools import partial
from itertools import pairwise, takewhile

from tabthink.documents.layout.pieces import Piece
from tabthink.documents.marks import Span, Style, styled
from tabthink.documents.readers.pdf.runs import SPACE, Run, Runs

#: As shares of the font's size: gaps that are more than a space, between words and between digits or Chinese.
_WIDE, _WIDE_IN_DIGITS = 0.85, 0.48
#: A gap that parts cells whatever else is there.
_FAR = 2.4


class Letters:
    def __init__(self, runs: Runs, borders: list[Piece]) -> None:
        """`borders` are the page's thin upright lines, which part the cells of a table."""
        self._runs, self._borders = runs, sorted(borders, key=lambda border: border.left)
        self._places = [border.left for border in self._borders]

    def pieces(self) -> list[Piece]:
        """In the order of drawing."""
        lines: list[list[Run]] = []
        for run in self._with_fractions(self._runs.all()):
            if lines and _goes_on(lines[-1], run):
                lines[-1].append(run)
            else:
                lines.append([run])
        return [piece for line in lines for piece in self._pieces_in(line) if piece.text]

    def _with_fractions(self, runs: list[Run]) -> list[Run]:
        """Makes one run of the runs above and below a short rule, if they are centred on it and as wide."""
        kept: list[Run] = []
        following = 0
        for at, run in enumerate(runs):
            if at < following:
                continue
            if kept and run.left < kept[-1].right and 0 < run.baseline - kept[-1].baseline < 2.2 * run.size:
                for bar in self._runs.rules_between(kept[-1].baseline, run.baseline - 0.4 * run.size):
                    if _is_within(run, bar) and bar.right - bar.left < 12 * min(run.size, kept[-1].size):
                        above = [*takewhile(partial(_is_part, bar, True), reversed(kept))][::-1]
                        below = [*takewhile(partial(_is_part, bar, False), runs[at : at + 40])]
                        if _is_fraction(above, below, bar):
                            del kept[-len(above) :]
                            run, following = self._fraction(above, below, bar, kept), at + len(below)
                            break
            kept.append(run)
        return kept

    def _fraction(self, above: list[Run], below: list[Run], bar: Piece, before: list[Run]) -> Run:
        # Within a line, a fraction is set smaller than the text before it.
        size = max([below[0].size, *(run.size for run in before[-1:] if run.right < bar.left + 1)])
        words = f"\\frac{{{self._piece_of(above).text}}}{{{self._piece_of(below).text}}}"
        return Run(above[0].start, below[-1].end, words, bar.left, bar.right, bar.middle + size / 4, size)

    def _pieces_in(self, line: list[Run]) -> list[Piece]:
        if len(line) == 1:
            return [self._piece_of(line)]
        # LibreOffice draws the letters that a font lacks after the rest of their line, in gaps that it left.
        if any(run.right < before.left + 1 for before, run in pairwise(line)):
            line = sorted(line, key=lambda run: run.left)
        groups, bordered = [line[:1]], []
        for before, run in pairwise(line):
            if run.left - before.right > _FAR * run.size:
                groups.append([run])
            elif (border := bool(self._borders) and self._has_border(before, run)) or self._are_apart(
                before, run
            ):
                bordered += [len(groups)] * border
                groups.append([run])
            else:
                groups[-1].append(run)
        pieces = list(map(self._piece_of, groups))
        for at in bordered:
            pieces[at].bordered = True
        return pieces

    def _has_border(self, before: Run, run: Run) -> bool:
        first, last = bisect_left(self._places, before.right - 1.5), bisect_left(self._places, run.left)
        return any(
            each.top < run.baseline - run.size / 2 and each.bottom > run.baseline
            for each in self._borders[first:last]
        )

    def _are_apart(self, before: Run, run: Run) -> bool:
        gap = (run.left - before.right) / max(before.size, run.size)
        if not -1.5 < gap < 1.4:
            return True
        around, adjacent = before.words[-1] + run.words[0], run.start == before.end
        if " " in around or (adjacent and not around.isdigit()):
            return gap > _WIDE and " " in around
        if gap > (_WIDE_IN_DIGITS if around.isdigit() or not around.isascii() else _WIDE):
            return True
        parted = (
            self._runs.draws_spaces and around.isascii() and gap > 0.05 and before.baseline == run.baseline
        )
        return parted and run.start == before.end + 1 and self._runs.is_made_up(before.end)

    def _piece_of(self, runs: list[Run]) -> Piece:
        base = runs[0]
        if len(runs) == 1 and not base.style:
            return base.piece(base.words, base.left, base.right)
        if len(runs) > 1 and _shift(base, runs[1]) == "raised":
            base.style, base = "raised", runs[1]
        spans: list[Span] = [(runs[0].style, runs[0].words)]
        for before, run in pairwise(runs):
            style = run.style or _shift(run, base)
            base = base if style else run
            gap, between = (run.left - before.right) / base.size, self._runs.text[before.end : run.start]
            # Where runs were drawn in order, PDFium has put any space between them.
            in_order = run.start >= before.end and not between.strip()
            spaced = gap > SPACE / 2 if between == " " else gap > SPACE and (bool(between) or not in_order)
            if spaced and " " not in (before.words[-1], run.words[0]):
                spans.append((style if style == spans[-1][0] else "", " "))
            spans.append((style, run.words))
        text = styled(spans) if any(style for style, _ in spans) else "".join(words for _, words in spans)
        return base.piece(text, runs[0].left, max(run.right for run in runs))


def _shift(run: Run, base: Run) -> Style:
    """Whether a run is smaller than `base`, and stands above or below its baseline."""
    rise = (base.baseline - run.baseline) / base.size
    if run.size > 0.92 * base.size or len(run.words) > 24:
        return ""
    return "raised" if rise > 0.15 else "lowered" if rise < -0.05 else ""


def _goes_on(line: list[Run], run: Run) -> bool:
    last = line[-1]
    base = last if last.size > line[0].size else line[0]
    shift, size = abs(run.baseline - base.baseline), max(run.size, base.size)
    if shift < 0.25 * size:
        return True
    # Raised or lowered text. The next cell of a row may stand as much higher, and starts a line of its own.
    return (
        shift < 0.7 * size and -size < run.left - last.right < (0.3 if run.size == base.size else 0.8) * size
    )


def _is_within(run: Run, bar: Piece) -> bool:
    return (
        bar.left - 1 < run.left
        and run.right < bar.right + 1
        and abs(run.baseline - bar.middle) < 2 * run.size
    )


def _is_part(bar: Piece, upper: bool, run: Run) -> bool:
    return _is_within(run, bar) and (run.baseline < bar.middle) == upper


def _is_fraction(above: list[Run], below: list[Run], bar: Piece) -> bool:
    if not above or not below:
        return False
    margins = [
        (part[0].left - bar.left, bar.right - max(run.right for run in part)) for part in (above, below)
    ]
    slack = 0.2 * below[0].size + 0.5
    return (
        all(abs(left - right) < slack for left, right in margins) and min(left for left, _ in margins) < slack
    )
