"""Calls to PDFium that are made for every line, letter or object of a page, and so must be cheap.

A call through ctypes costs 7 µs in the browser, which for every letter would be many times the rest of the work. So
there PDFium is called directly, and the reader's worker runs the longest loops (web/worker/reader/pdfium.ts).
"""

import ctypes
import importlib
import sys
from collections import deque
from functools import cache
from itertools import repeat
from typing import Any, NamedTuple

from pypdfium2 import raw

host: Any = importlib.import_module("tabthink_pdfium") if sys.platform == "emscripten" else None


class Drawn(NamedTuple):
    """An object other than text, with its bounds in its container's coordinates."""

    place: int
    kind: int
    left: float
    bottom: float
    right: float
    top: float


@cache
def unchecked(name: str, result: Any = ctypes.c_int) -> Any:
    """One of PDFium's functions, which takes only numbers and what `handle` and `pointer` give."""
    address = ctypes.cast(getattr(raw, name), ctypes.c_void_p).value or 0
    if host:
        return host.functionAt(address)
    function = ctypes.PYFUNCTYPE(result)(address)
    function.argtypes = None  # type: ignore[assignment]
    return function


def handle(given: Any) -> Any:
    return ctypes.addressof(given.contents) if host else given


def pointer(memory: Any, offset: int = 0) -> Any:
    return ctypes.addressof(memory) + offset if host else ctypes.byref(memory, offset)


@cache
def _room(letters: int) -> tuple[Any, Any, list[list[Any]]]:
    """Memory for the boxes and the origins of that many letters, and pointers to each box, x and y."""
    boxes, origins = (ctypes.c_float * (4 * letters))(), (ctypes.c_double * (2 * letters))()
    starts = [(boxes, 0), (origins, 0), (origins, 8)]
    return (
        boxes,
        origins,
        [[pointer(memory, start + 16 * at) for at in range(letters)] for memory, start in starts],
    )


def letter_places(letters: Any, places: range) -> tuple[list[list[float]], list[list[float]]]:
    """The left, top, right and bottom of each letter, and the x and y at which it stands on its baseline.

    `letters` is the handle of a page's text. A space that PDFium made up has no height.
    """
    boxes, origins, pointers = _room(1 << max(8, len(places).bit_length()))
    get_box, get_origin = unchecked("FPDFText_GetLooseCharBox"), unchecked("FPDFText_GetCharOrigin")
    if host:
        host.letterPlaces(
            get_box, get_origin, letters, places.start, places.stop, pointers[0][0], pointers[1][0]
        )
    else:
        deque(map(get_box, repeat(letters), places, pointers[0]), maxlen=0)
        deque(map(get_origin, repeat(letters), places, *pointers[1:]), maxlen=0)
    sides, points = boxes[: 4 * len(places)], origins[: 2 * len(places)]
    return [sides[0::4], sides[1::4], sides[2::4], sides[3::4]], [points[0::2], points[1::2]]


def drawn_in(container: Any, get: str, count: int) -> list[Drawn]:
    """Of a page or a form object, whose objects the function named `get` gives."""
    bounds, object_at = (ctypes.c_float * 4)(), unchecked(get, raw.FPDF_PAGEOBJECT)
    kind_of, bounds_of = unchecked("FPDFPageObj_GetType"), unchecked("FPDFPageObj_GetBounds")
    sides = [pointer(bounds, 4 * side) for side in range(4)]
    return [
        Drawn(at, kind, *bounds)
        for at, each in enumerate(map(object_at, repeat(handle(container)), range(count)))
        if (kind := kind_of(each)) != raw.FPDF_PAGEOBJ_TEXT and bounds_of(each, *sides)
    ]
