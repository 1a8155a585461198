"""The reading order of a scan, whose pieces were drawn in no order."""

from tabthink.documents.layout.pieces import Piece, by_level
from tabthink.documents.layout.rows import Row

#: In bytes. Lines of prose are longer, and a table's cells mostly shorter.
_PROSE = 24


def rows_in_reading_order(pieces: list[Piece]) -> list[Row]:
    """Line by line, except that columns of prose are read one after the other."""
    lines = by_level(pieces)
    # A gutter lies just left of where many long lines start.
    starts = sorted(piece.left for piece in pieces if piece.size > _PROSE)
    cuts = (_cut_at(lines, gutter) for gutter in starts[:: max(1, len(starts) // 12)])
    in_columns, parts = max(cuts, key=lambda cut: cut[0], default=(0, []))
    return [row for part in parts for row in rows_in_reading_order(part)] if in_columns else lines


def _cut_at(lines: list[Row], gutter: float) -> tuple[int, list[list[Piece]]]:
    """How many pieces stand in columns on both sides of the gutter, and the page's parts in order."""
    blocks: list[list[Piece]] = [[]]
    for line in lines:
        if any(piece.left + piece.height < gutter < piece.right - piece.height / 2 for piece in line):
            blocks += [line, []]
        else:
            blocks[-1] += line
    in_columns, parts, rest = 0, list[list[Piece]](), list[Piece]()
    for at, block in enumerate(blocks):
        left = [piece for piece in block if piece.left + piece.right < 2 * gutter]
        right = [piece for piece in block if piece.left + piece.right >= 2 * gutter]
        if at % 2 == 0 and _is_prose(left) and _is_prose(right):
            in_columns, parts, rest = in_columns + len(block), [*parts, rest, left, right], []
        else:
            rest += block
    return in_columns, [*parts, rest]


def _is_prose(pieces: list[Piece]) -> bool:
    return sum(piece.size > _PROSE for piece in pieces) >= max(3, 0.6 * len(pieces))
