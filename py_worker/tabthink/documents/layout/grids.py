"""Finds the tables among a page's rows, and puts each value under its column."""

from collections.abc import Iterator
from itertools import pairwise

from tabthink.documents.layout.pieces import Piece
from tabthink.documents.layout.rows import Row
from tabthink.documents.marks import grid


def lines_of(rows: list[Row]) -> Iterator[str]:
    at = 0
    while at < len(rows):
        end = _end_of_table(rows, at)
        if end - at > 1 and (cells := _cells(rows[at:end])):
            yield grid(cells)
            at = end
            continue
        for row in rows[at : max(end, at + 1)]:
            texts = [piece.text for piece in row]
            yield ("\n" if any("\n" in text for text in texts) else " ").join(texts)
        at = max(end, at + 1)


def _end_of_table(rows: list[Row], start: int) -> int:
    """Past the last of the rows from `start` that may be one table. A row of one cell may lie among them."""
    if len(rows[start]) < 2:
        return start
    end, widest_gap = start + 1, 0.0
    for at in range(start + 1, len(rows)):
        row, above = rows[at], rows[at - 1]
        line = min([piece.bottom - piece.top for piece in row + above])
        gap = min([piece.top for piece in row]) - max([piece.bottom for piece in above])
        if not -line < gap < (max(1.5 * line, 2 * widest_gap + line / 2) if at > start + 1 else 4 * line):
            break
        header = max(rows[start : min(at, start + 5)], key=len)
        if len(row) > 1:
            # After a heading or some space, another table may start.
            set_off = at > end or gap > (widest_gap + line / 3 if at > start + 1 else 2 * line)
            set_off |= at > start + 1 and len(row) <= len(header) and row[1].right <= header[0].right
            prose = all("\n" in piece.text for piece in row)
            earlier = rows[max(start, at - 40) : end] if set_off or prose else []
            if earlier and 2 * sum(_lines_up(piece, earlier) for piece in row[1:]) <= len(row) - 1:
                break
            end, widest_gap = at + 1, max(widest_gap, gap)
            continue
        (piece,) = row
        # In a scan, the further lines of a cell come as rows of their own.
        most = 6 if sum(piece.overlap(other) > 0 for other in header) < 2 else 2
        if piece.right - piece.left > 0.6 * (header[-1].right - header[0].left) or at - end > most:
            break
        if piece.left > header[0].right and _lines_up(piece, rows[max(start, at - 40) : end]):
            end = at + 1
    return end


def _lines_up(piece: Piece, rows: list[Row]) -> bool:
    """Whether a piece stands in a column of `rows`: in line with a cell, or for a number, under one."""
    return any(
        piece.is_aligned_with(other) or (piece.is_value and piece.overlap(other) > 0)
        for row in rows
        for other in row[1:]
    )


def _cells(rows: list[Row]) -> list[list[str]] | None:
    """None if the rows do not line up, as lines of prose with wide spaces do not."""
    columns, spanning = _columns(rows)
    lined_up = [
        column
        for column in columns[1:]
        if any(one.is_aligned_with(other) for (_, one), (_, other) in pairwise(column.cells))
    ]
    if not lined_up and not (len(columns) > 2 and len(columns) == max(map(len, rows))):
        return None
    if 3 * len(spanning) > sum(map(len, rows)):
        return None
    cells = [[""] * len(columns) for _ in rows]
    placed = [(at, place, piece) for place, column in enumerate(columns) for at, piece in column.cells]
    for at, piece in spanning:
        under = [place for place, column in enumerate(columns) if column.overlap(piece) > 0]
        covered = (place for place in under if columns[place].left >= piece.left - piece.height)
        placed.append((at, next(covered, under[0]), piece))
    for at, place, piece in sorted(placed, key=lambda each: each[2].left) if spanning else placed:
        cells[at][place] += f" {piece.text}"
    return cells


class _Column:
    def __init__(self, at: int, piece: Piece) -> None:
        self.left, self.right = piece.left, piece.right
        #: Each with the place of its row.
        self.cells = [(at, piece)]

    def overlap(self, piece: Piece) -> float:
        return min(self.right, piece.right) - max(self.left, piece.left)

    def take(self, at: int, piece: Piece) -> None:
        if piece.left < self.left or piece.right > self.right:
            self.left, self.right = min(self.left, piece.left), max(self.right, piece.right)
        self.cells.append((at, piece))


def _columns(rows: list[Row]) -> tuple[list[_Column], list[tuple[int, Piece]]]:
    """From left to right; and the pieces that span several. The fullest rows set the columns."""
    columns: list[_Column] = []
    spanning = []
    for at in sorted(range(len(rows)), key=lambda at: -len(rows[at])):
        for piece in rows[at]:
            left, right = piece.left, piece.right
            under = [column for column in columns if column.left < right and column.right > left]
            if not under:
                columns.append(_Column(at, piece))
            elif len(under) == 1:
                under[0].take(at, piece)
            else:
                spanning.append((at, piece))
    columns.sort(key=lambda column: column.left)
    # A name at the left of a wide column does not overlap the numbers at its right.
    merged: list[_Column] = []
    for column in columns:
        if merged and _is_name_of(merged[-1], column):
            for at, piece in column.cells:
                merged[-1].take(at, piece)
        else:
            merged.append(column)
    return merged, spanning


def _is_name_of(one: _Column, other: _Column) -> bool:
    """Whether one of two neighbours has only a header, and the other has everything but a header."""
    upper, lower = sorted(({at for at, _ in column.cells} for column in (one, other)), key=min)
    return max(upper) < min(lower) and max(upper) <= 1 and len(upper) == 1
