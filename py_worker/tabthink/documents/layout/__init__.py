"""From the pieces of text on a page, of a PDF or of a scan, to its text.

Programs draw prose in the order in which it is read, column by column, so that order is kept. Only the cells of
tables and the values in forms are moved, to stand beside what they stand beside on the page.
"""

from collections.abc import Sequence
from itertools import pairwise

from tabthink.documents.layout.gaps import tidied
from tabthink.documents.layout.grids import lines_of
from tabthink.documents.layout.pieces import Piece
from tabthink.documents.layout.rows import place, rows_of


def text_of(pieces: Sequence[Piece], fields: Sequence[Piece] = (), marks: Sequence[Piece] = ()) -> str:
    """`pieces` are in the order of drawing. `fields` go beside their labels, and `marks` on lines of their own."""
    if not fields and not marks and all(lower.middle > upper.bottom for upper, lower in pairwise(pieces)):
        return "\n".join(piece.text for piece in pieces)
    rows = rows_of(tidied(pieces, fields))
    for field in sorted(fields, key=lambda field: (field.top, field.left)):
        place(rows, field, beside=True)
    for mark in marks:
        place(rows, mark, beside=False)
    return "\n".join(lines_of(rows))
