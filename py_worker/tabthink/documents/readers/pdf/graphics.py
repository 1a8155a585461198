"""What a PDF page draws besides text: pictures, drawings and rules."""

import ctypes
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import pypdfium2 as pdfium
from pypdfium2 import raw

from tabthink.documents.layout.pieces import Piece, joined
from tabthink.documents.marks import unread
from tabthink.documents.readers.pdf.bulk import drawn_in
from tabthink.documents.readers.pdf.view import View

#: In points. A smaller picture is a bullet or part of a border, and a smaller drawing is a box to tick.
_LEAST_PICTURE, _LEAST_DRAWING = 7, 16
#: Shapes that are looked at on one page.
_SHAPES = 300


@dataclass(slots=True)
class Graphics:
    pictures: list[Piece] = field(default_factory=list)
    #: Thin lines: level ones, and upright ones.
    rules: list[Piece] = field(default_factory=list)
    borders: list[Piece] = field(default_factory=list)
    #: Each with a way to get PDFium's object.
    shapes: list[tuple[Piece, Any, Any, int]] = field(default_factory=list)
    paths: int = 0

    @classmethod
    def of(cls, page: pdfium.PdfPage, view: View) -> "Graphics":
        graphics = cls()
        graphics._add(page.raw, "FPDFPage_GetObject", raw.FPDFPage_CountObjects(page.raw), None, view, 0)
        return graphics

    def _add(self, container: Any, get: str, count: int, matrix: Any, view: View, depth: int) -> None:
        for place, kind, *bounds in drawn_in(container, get, count):
            if kind == raw.FPDF_PAGEOBJ_FORM and depth < 8:
                form, own = getattr(raw, get)(container, place), raw.FS_MATRIX()
                raw.FPDFPageObj_GetMatrix(form, own)
                inner = pdfium.PdfMatrix.from_raw(own).multiply(matrix or pdfium.PdfMatrix())
                self._add(
                    form, "FPDFFormObj_GetObject", raw.FPDFFormObj_CountObjects(form), inner, view, depth + 1
                )
                continue
            box = view.piece("", *(matrix.on_rect(*bounds) if matrix else bounds))
            width, height = box.right - box.left, box.bottom - box.top
            self.paths += kind == raw.FPDF_PAGEOBJ_PATH
            if kind == raw.FPDF_PAGEOBJ_IMAGE:
                self.pictures.append(box)
            elif kind == raw.FPDF_PAGEOBJ_PATH and height < 3 < width:
                self.rules.append(box)
            elif kind == raw.FPDF_PAGEOBJ_PATH and width < 3 < height:
                self.borders.append(box)
            elif kind == raw.FPDF_PAGEOBJ_PATH and min(width, height) > 4 and len(self.shapes) < _SHAPES:
                self.shapes.append((box, container, getattr(raw, get), place))

    def marks(self, text: list[Piece]) -> list[Piece]:
        """A mark for each picture, and for each group of shapes that is more than a frame or a table's shading."""
        marks = [
            ("picture", box) for box in _clusters(self.pictures, 0.5) if _least_side(box) >= _LEAST_PICTURE
        ]
        marks += [("drawing", box) for box in _clusters([*self._curves(text), *self._bars()], 60)]
        return [Piece(unread(kind), box.left, box.top, box.right, box.bottom) for kind, box in marks]

    def _curves(self, text: list[Piece]) -> Iterator[Piece]:
        for box, container, get, place in self.shapes:
            if _least_side(box) >= _LEAST_DRAWING and _is_slanted(get(container, place)):
                inside = [
                    piece for piece in text if box.top < piece.middle < box.bottom and box.overlap(piece) > 0
                ]
                # A box with round corners holds text, and a chart only a few short labels.
                if sum(piece.size for piece in inside) < 12 or all(piece.is_value for piece in inside):
                    yield box

    def _bars(self) -> Iterator[Piece]:
        """Rectangles of one thickness that stand on one line, in three lengths or more."""
        groups: dict[tuple[bool, int, int], dict[int, Piece]] = defaultdict(dict)
        for box, *_ in self.shapes:
            width, height = round(box.right - box.left), round(box.height)
            groups[True, round(box.bottom), width][height] = box
            groups[False, round(box.left), height][width] = box
        for bars in groups.values():
            if len(bars) > 2 and max(bars) - min(bars) > _LEAST_DRAWING:
                yield joined(list(bars.values()), "")


def _least_side(box: Piece) -> float:
    return min(box.height, box.right - box.left)


def _is_slanted(path: Any) -> bool:
    """Whether a path has a curve or a slanting line among its first segments."""
    x, y, last = ctypes.c_float(), ctypes.c_float(), (0.0, 0.0)
    segments = raw.FPDFPath_CountSegments(path)
    # Five are a rectangle's.
    for at in range(0 if segments == 5 else min(segments, 12)):
        segment = raw.FPDFPath_GetPathSegment(path, at)
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        moves = raw.FPDFPathSegment_GetType(segment) == raw.FPDF_SEGMENT_MOVETO
        if not moves and min(abs(x.value - last[0]), abs(y.value - last[1])) > 2:
            return True
        last = x.value, y.value
    return False


def _clusters(boxes: list[Piece], reach: float) -> list[Piece]:
    """Joins the boxes that come within `reach` of one another, as a picture that is stored in strips."""
    clusters: list[Piece] = []
    for box in boxes[:2000]:
        near = [
            each
            for each in clusters
            if each.overlap(box) > -reach and min(each.bottom, box.bottom) - max(each.top, box.top) > -reach
        ]
        clusters = [each for each in clusters if each not in near] + [joined([*near, box], "")]
    return clusters
