"""Gathers a page's pieces into rows: a line of prose, or the cells of one row of a table."""

import re
import statistics
from collections.abc import Sequence
from itertools import pairwise

from tabthink.documents.layout.pieces import Piece, by_level, joined
from tabthink.documents.marks import TICKED, UNTICKED

Row = list[Piece]
#: Pieces that were drawn one under another: a column of prose or of a table, or a cell of several lines.
_Stack = list[Piece]

#: The line that a form leaves for an answer.
_BLANK = re.compile(r"_{3,}|\.{6,}|…{2,}")
#: In bytes. A table's cells are mostly shorter, and lines of prose longer.
_SHORT = 24
#: Lines that a cell may have. More make it a column of prose.
_CELL_LINES = 8


def rows_of(pieces: Sequence[Piece]) -> list[Row]:
    rows: list[Row] = []
    lowest, in_next_column = float("-inf"), False
    for band in _bands(_stacks(pieces)):
        added = _rows_in(band)
        first = added[0][0]
        # What is drawn after the page has gone past it starts the next column, or was added to the page later.
        late = first.bottom <= lowest + first.height / 2
        follows = (
            in_next_column and 0 < first.middle - rows[-1][0].middle < rows[-1][0].height + 3 * first.height
        )
        if late and not follows and (_fill_in(rows, added) or _put_above(rows, added)):
            continue
        rows += added
        lowest, in_next_column = max(lowest, added[-1][0].bottom), late and (follows or len(added) > 2)
    return rows


def _put_above(rows: list[Row], added: list[Row]) -> bool:
    """Moves a few lines, such as a table's heading, each before the earlier row that it stands above."""
    if len(added) > 3 or any(_row_beside(rows, row[0]) for row in added):
        return False
    beneath = [_row_under(rows, joined(row, "")) for row in added]
    if not all(beneath):
        return False
    for row, under in zip(added, beneath, strict=True):
        rows.insert(next(at for at, each in enumerate(rows) if each is under), row)
    return True


def _row_under(rows: list[Row], piece: Piece) -> Row | None:
    near = (row for row in rows if piece.middle < row[0].top < piece.bottom + 6 * piece.height)
    under = (row for row in near if row[0].left < piece.right and row[-1].right > piece.left)
    return min(under, key=lambda row: row[0].top, default=None)


def place(rows: list[Row], piece: Piece, *, beside: bool) -> None:
    """Puts a piece into the row that it is level with, or else under the nearest row above it."""
    if beside and (row := _row_beside(rows, piece)):
        _insert(row, piece)
        return
    above = [at for at, row in enumerate(rows) if row[0].top <= piece.top + (0 if beside else row[0].height)]
    over = [at for at in above if rows[at][0].left < piece.right and rows[at][-1].right > piece.left]
    at = max(over or above, key=lambda at: (rows[at][0].top, at), default=-1)
    # A mark gets no height, so that nothing counts as level with it.
    rows.insert(
        at + 1, [piece if beside else Piece(piece.text, piece.left, piece.top, piece.right, piece.top)]
    )


def _stacks(pieces: Sequence[Piece]) -> list[_Stack]:
    stacks: list[_Stack] = []
    for piece in pieces:
        last = stacks[-1][-1] if stacks else None
        below = (
            last and last.bottom < piece.middle < last.bottom + 4 * piece.height and last.overlap(piece) > 0
        )
        # What reaches back under the cell to the left is no longer part of this cell.
        neighbour = stacks[-2][-1] if len(stacks) > 1 else None
        if below and not (neighbour and piece.left < neighbour.right and _is_left_of(stacks[-2], stacks[-1])):
            stacks[-1].append(piece)
        else:
            stacks.append([piece])
    return stacks


def _is_left_of(one: _Stack, other: _Stack) -> bool:
    top, bottom = other[0].top, other[-1].bottom
    slack = other[0].height / 4
    for piece in one:
        if piece.bottom > top + slack and piece.top < bottom - slack:
            return piece.right <= other[0].left + slack
    return False


def _bands(stacks: list[_Stack]) -> list[list[_Stack]]:
    """Stacks that were drawn from left to right, beside one another."""
    bands: list[list[_Stack]] = []
    for stack in stacks:
        if not bands or not (_is_left_of(bands[-1][-1], stack) or _goes_on(bands[-1], stack)):
            bands.append([stack])
            continue
        last = bands[-1][-1]
        start = _start_beside(last, stack) if len(last) > 1 else 0
        # The lines above the new stack are the text before a table, or belong to the row before.
        if start and (
            len(bands[-1]) == 1 or all(each[-1].bottom < last[start].middle for each in bands[-1][:-1])
        ):
            bands[-1][-1] = last[:start]
            bands.append([last[start:]])
        bands[-1].append(stack)
    return bands


def _goes_on(band: list[_Stack], stack: _Stack) -> bool:
    """Whether a stack is further right in the band, past a column that has no cell at its height."""
    return stack[0].left >= band[-1][0].right and any(_is_left_of(each, stack) for each in band[-8:-1])


def _start_beside(stack: _Stack, other: _Stack) -> int:
    """The first line of `stack` that belongs beside `other`, which may be aligned with its top or its middle."""
    slack = other[0].height / 4
    start = next((at for at, piece in enumerate(stack) if piece.bottom > other[0].top + slack), 0)
    beneath = sum(piece.top >= other[-1].bottom - slack for piece in stack)
    if 0 < beneath <= min(start, _CELL_LINES // 2):
        steps = [lower.top - upper.top for upper, lower in pairwise(stack[start - beneath :])]
        if max(steps) - min(steps) < slack / 2 and not stack[start].is_value:
            return start - beneath
    return start


def _rows_in(band: list[_Stack]) -> list[Row]:
    tall = [stack for stack in band if len(stack) > 1]
    if not tall:
        return [[stack[0] for stack in band]]
    if len(band) > 1:
        levels = by_level([piece for stack in band for piece in stack])
        if _are_columns_of_a_table(band, tall, levels):
            return levels
        if max(map(len, band)) <= _CELL_LINES or (len(band) > 2 and len(tall) < len(band)):
            return _with_wrapped_cells(band)
    return [[piece] for stack in band for piece in stack]


def _with_wrapped_cells(band: list[_Stack]) -> list[Row]:
    """One row. Lines under its last cell that are set off from it are rows that have only that cell."""
    *others, last = band
    bottom = max(stack[-1].bottom for stack in others)
    apart = (
        at
        for at, (upper, lower) in enumerate(pairwise(last), 1)
        if (upper.is_value and lower.is_value)
        or (lower.top > bottom and lower.top - upper.top > 1.5 * upper.height)
    )
    end = next(apart, len(last))
    return [[joined(stack, "\n") for stack in (*others, last[:end])], *([piece] for piece in last[end:])]


def _are_columns_of_a_table(band: list[_Stack], tall: list[_Stack], levels: list[Row]) -> bool:
    if len(levels) > 1.25 * max(map(len, band)):
        return False
    if any(
        sum(piece.is_value or piece.text.endswith(":") for piece in stack) >= max(2, len(stack) * 0.6)
        for stack in tall
    ):
        return True
    # The lines of one cell stand close together, and a table's rows further apart.
    spaced = all(lower.top - upper.top > 1.25 * upper.height for upper, lower in pairwise(tall[0]))
    short = sum(map(_is_short, band))
    return len(tall) == len(band) and short >= max(2, len(band) - 1) and (spaced or len(levels) > 3)


def _is_short(pieces: Sequence[Piece]) -> bool:
    return statistics.median(piece.size for piece in pieces) <= _SHORT


def _fill_in(rows: list[Row], added: list[Row]) -> bool:
    """Moves pieces into the earlier rows that they are level with, if each of them has a place there."""
    pieces = [piece for row in added for piece in row]
    if len(pieces) > 200 or any("\n" in piece.text for piece in pieces):
        return False
    places = []
    for piece in pieces:
        row = _row_beside(rows, piece)
        if not row or not _has_room(row, piece):
            return False
        places.append(row)
    for row, piece in zip(places, pieces, strict=True):
        _insert(row, piece)
    return True


def _has_room(row: Row, piece: Piece) -> bool:
    """Whether the row has a blank or a gap where the piece is, or is a label for it."""
    if covered := [each for each in row if each.overlap(piece) > piece.height / 2]:
        return all(_BLANK.search(each.text) for each in covered)
    label = next((each for each in reversed(row) if each.left < piece.left), row[0])
    if label.text.endswith((":", "：", "?", "_")) or row[0].left < piece.left < row[-1].left:
        return True
    return piece.size <= _SHORT and (len(row) > 1 or (piece.is_value and label.size <= 2 * _SHORT))


def _row_beside(rows: list[Row], piece: Piece) -> Row | None:
    # A tall field, such as a box for remarks, has its label by its first line.
    def is_level(other: Piece) -> bool:
        reach = min(piece.bottom, piece.top + 2.5 * other.height)
        return piece.top - other.height / 4 < other.middle < reach + other.height / 4 and other.height > 0

    def distance(row: Row) -> tuple[bool, float]:
        nearest = min(row, key=lambda each: -each.overlap(piece))
        return row[0].left > piece.right + 2 * piece.height, abs(nearest.middle - piece.middle) * 4 - min(
            0, nearest.overlap(piece)
        )

    return min((row for row in rows if is_level(row[0])), key=distance, default=None)


def _insert(row: Row, piece: Piece) -> None:
    for at, other in enumerate(row):
        blanks = list(_BLANK.finditer(other.text))
        if blanks and other.overlap(piece) > 0:
            share = (
                ((piece.left + piece.right) / 2 - other.left) / (other.right - other.left) * len(other.text)
            )
            blank = min(blanks, key=lambda found: abs(sum(found.span()) / 2 - share))
            text = f"{other.text[: blank.start()].rstrip()} {piece.text}{other.text[blank.end() :]}".strip()
            row[at] = Piece(text, other.left, other.top, other.right, other.bottom)
            return
        if piece.text in (TICKED, UNTICKED) and -2 < other.left - piece.right < 1.5 * other.height:
            row[at] = joined([piece, other], " ")
            return
    row.append(piece)
    row.sort(key=lambda each: each.left)
