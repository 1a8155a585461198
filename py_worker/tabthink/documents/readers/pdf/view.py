"""The coordinates in which a PDF page is read."""

import math
from dataclasses import dataclass
from operator import neg

import pypdfium2 as pdfium
from pypdfium2 import raw

from tabthink.documents.layout.pieces import Piece


@dataclass(slots=True, frozen=True)
class View:
    """The page as it is read: turned until its text is upright, and with y counted downwards."""

    #: Quarter turns.
    turns: int

    def sides(
        self, left: list[float], top: list[float], right: list[float], bottom: list[float]
    ) -> list[list[float]]:
        """The left, top, right and bottom of many boxes, from those in PDF's coordinates."""
        if not self.turns:
            return [left, list(map(neg, top)), right, list(map(neg, bottom))]
        if self.turns == 1:
            return [list(map(neg, side)) for side in (top, right, bottom, left)]
        if self.turns == 2:
            return [list(map(neg, right)), bottom, list(map(neg, left)), top]
        return [bottom, left, top, right]

    def baselines(self, xs: list[float], ys: list[float]) -> list[float]:
        """How far down the page each of some points is."""
        along = xs if self.turns % 2 else ys
        return along if self.turns > 1 else list(map(neg, along))

    def piece(self, text: str, left: float, bottom: float, right: float, top: float) -> Piece:
        if not self.turns:
            return Piece(text, min(left, right), -max(top, bottom), max(left, right), -min(top, bottom))
        (left,), (top,), (right,), (bottom,) = self.sides(
            [min(left, right)], [max(top, bottom)], [max(left, right)], [min(top, bottom)]
        )
        return Piece(text, left, top, right, bottom)

    @classmethod
    def of(cls, letters: pdfium.PdfTextPage, total: int) -> "View":
        angles = (
            [raw.FPDFText_GetCharAngle(letters.raw, total * part // 6) for part in range(1, 6)]
            if total
            else [0]
        )
        turns = [round(max(0, angle) / (math.pi / 2)) % 4 for angle in angles]
        return cls(max(turns, key=turns.count))
