"""Closes the gaps within a line that are not between cells: after a bullet, and the wide spaces of justified text."""

import re
from collections.abc import Sequence

from tabthink.documents.layout.pieces import Piece, joined

_BULLET = re.compile(r"[^\w\s$€£¥%+(]|[\ue000-\uf8ff]|o")
_NUMBERING = re.compile(r"\(?(?:\d{1,3}|[a-zA-Z]|[ivx]{1,4})[.)]|\d+(?:\.\d+)+\.?|\[\d+\]")
#: In line heights. A wider gap is never a space.
_WIDEST_SPACE = 2


def tidied(pieces: Sequence[Piece], fields: Sequence[Piece]) -> list[Piece]:
    """A line of a form keeps its gaps, since its `fields` go into them."""
    lines: list[list[Piece]] = []
    for piece in pieces:
        last = lines[-1][-1] if lines else None
        if last and piece.left > last.left and piece.is_level_with(last):
            lines[-1].append(piece)
        else:
            lines.append([piece])
    kept: list[Piece] = []
    for at, line in enumerate(lines):
        if len(line) == 1 or any(field.top < line[0].middle < field.bottom for field in fields):
            kept += line
        elif _is_list_item(line):
            kept.append(joined(line, " "))
        else:
            beside = [other for other in lines[max(0, at - 1) : at + 2] if len(other) > 1]
            # Among numbers, every gap counts.
            if len(beside) > 1 and any(piece.is_value for other in beside for piece in other[1:]):
                kept += line
            else:
                near = [
                    piece for other in lines[max(0, at - 6) : at + 7] if other is not line for piece in other
                ]
                kept += _without_wide_spaces(line, near)
    return kept


def _is_list_item(line: list[Piece]) -> bool:
    marker, text = line[:2]
    close = len(line) == 2 and not text.bordered and text.left - marker.right < 4 * text.height
    return close and bool(
        _BULLET.fullmatch(marker.text) or (_NUMBERING.fullmatch(marker.text) and not text.is_value)
    )


def _without_wide_spaces(line: list[Piece], near: list[Piece]) -> list[Piece]:
    """A cell starts where a cell of the line above or below does. A word after a wide space does not."""
    kept = line[:1]
    for piece in line[1:]:
        height = piece.height
        close = (other for other in near if abs(other.middle - piece.middle) < 2.6 * height)
        lined_up = any(
            abs(other.left - piece.left) < 0.06 * height
            or abs(other.left + other.right - piece.left - piece.right) < 0.12 * height
            for other in close
        )
        if lined_up or piece.bordered or not 0 < piece.left - kept[-1].right < _WIDEST_SPACE * height:
            kept.append(piece)
        else:
            kept[-1] = joined([kept[-1], piece], " ")
    return kept
