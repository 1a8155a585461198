"""Asks PDFium one question about every letter or every object of a page.

A call through ctypes costs 7 µs in the browser, which for every letter would be many times the rest of the work.
So there the reader's worker makes the calls (web/worker/reader/pdfium.ts), and natively `map` does.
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


def _address(pointer: Any) -> int | None:
    return ctypes.c_void_p.from_buffer(pointer).value


@cache
def _function(name: str) -> int:
    return _address(getattr(raw, name)) or 0


@cache
def unchecked(name: str, result: Any = ctypes.c_int) -> Any:
    """One of PDFium's functions, whose arguments ctypes does not check. That is several times faster."""
    function = ctypes.PYFUNCTYPE(result)(_function(name))
    function.argtypes = None  # type: ignore[assignment]
    return function


@cache
def _room(letters: int) -> tuple[Any, Any, list[list[Any]]]:
    """Memory for the boxes and the origins of that many letters, and pointers to each box, x and y."""
    boxes, origins = (ctypes.c_float * (4 * letters))(), (ctypes.c_double * (2 * letters))()
    starts: list[tuple[Any, int]] = [] if host else [(boxes, 0), (origins, 0), (origins, 8)]
    return (
        boxes,
        origins,
        [[ctypes.byref(memory, start + 16 * at) for at in range(letters)] for memory, start in starts],
    )


def letter_places(letters: Any, places: range) -> tuple[list[list[float]], list[list[float]]]:
    """The left, top, right and bottom of each letter, and the x and y at which it stands on its baseline.

    A space that PDFium made up has no height.
    """
    boxes, origins, pointers = _room(1 << max(8, len(places).bit_length()))
    if host:
        functions = _function("FPDFText_GetLooseCharBox"), _function("FPDFText_GetCharOrigin")
        memory = ctypes.addressof(boxes), ctypes.addressof(origins)
        host.letterPlaces(*functions, _address(letters), places.start, places.stop, *memory)
    else:
        deque(map(unchecked("FPDFText_GetLooseCharBox"), repeat(letters), places, pointers[0]), maxlen=0)
        deque(map(unchecked("FPDFText_GetCharOrigin"), repeat(letters), places, *pointers[1:]), maxlen=0)
    sides, points = boxes[: 4 * len(places)], origins[: 2 * len(places)]
    return [sides[0::4], sides[1::4], sides[2::4], sides[3::4]], [points[0::2], points[1::2]]


def drawn_in(container: Any, get: str, count: int) -> list[Drawn]:
    """Of a page or a form object, whose objects the function named `get` gives."""
    bounds = (ctypes.c_float * 4)()
    if host:
        functions = map(_function, (get, "FPDFPageObj_GetType", "FPDFPageObj_GetBounds"))
        numbers = host.drawnIn(*functions, _address(container), count, ctypes.addressof(bounds)).to_py()
        return [
            Drawn(int(numbers[at]), int(numbers[at + 1]), *numbers[at + 2 : at + 6])
            for at in range(0, len(numbers), 6)
        ]
    found, sides = [], [ctypes.byref(bounds, 4 * side) for side in range(4)]
    kind_of, bounds_of = unchecked("FPDFPageObj_GetType"), unchecked("FPDFPageObj_GetBounds")
    for at, each in enumerate(map(unchecked(get, raw.FPDF_PAGEOBJECT), repeat(container), range(count))):
        if (kind := kind_of(each)) != raw.FPDF_PAGEOBJ_TEXT and bounds_of(each, *sides):
            found.append(Drawn(at, kind, *bounds))
    return found
