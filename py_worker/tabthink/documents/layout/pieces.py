"""Text with its place on a page."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

_VALUE = re.compile(r"[^\w]*\w{0,3}\W*\d[\d\W]*(?:\w{1,4}[\d\W]*)?|[-–—]")


@dataclass(slots=True)
class Piece:
    """Words on one line with no wide gap between them. `top` is less than `bottom`."""

    text: str
    left: float
    top: float
    right: float
    bottom: float
    #: A line is drawn between it and the piece to its left.
    bordered: bool = False

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def middle(self) -> float:
        return (self.top + self.bottom) / 2

    @property
    def size(self) -> int:
        """Its length in UTF-8, which is comparable between scripts."""
        return len(self.text.encode("utf-8", "replace"))

    @property
    def is_value(self) -> bool:
        """Whether it is a number, an amount or a date."""
        return len(self.text) < 24 and bool(_VALUE.fullmatch(self.text))

    def is_level_with(self, other: "Piece") -> bool:
        return abs(self.middle - other.middle) < 0.45 * max(self.height, other.height)

    def overlap(self, other: "Piece") -> float:
        """How far the two lie above one another. It is negative for the gap between them."""
        return min(self.right, other.right) - max(self.left, other.left)

    def is_aligned_with(self, other: "Piece") -> bool:
        """At the left, at the right or in the centre."""
        left, right = self.left - other.left, self.right - other.right
        return min(abs(left), abs(right), abs(left + right) / 2) < 0.5 * min(self.height, other.height)


def joined(pieces: Sequence[Piece], separator: str) -> Piece:
    if len(pieces) == 1:
        return pieces[0]
    return Piece(
        separator.join(piece.text for piece in pieces),
        min(piece.left for piece in pieces),
        min(piece.top for piece in pieces),
        max(piece.right for piece in pieces),
        max(piece.bottom for piece in pieces),
    )


def by_level(pieces: Sequence[Piece]) -> list[list[Piece]]:
    """In lines from the top down, each from left to right."""
    lines: list[list[Piece]] = []
    for piece in sorted(pieces, key=lambda piece: piece.middle):
        if lines and piece.is_level_with(lines[-1][0]):
            lines[-1].append(piece)
        else:
            lines.append([piece])
    return [sorted(line, key=lambda piece: piece.left) for line in lines]
