"""A PDF page's text, mended in the scripts that PDFium misreads. Only pages that have them pay for it."""

import ctypes
import re
from itertools import repeat
from typing import Any

import pypdfium2 as pdfium
from pypdfium2 import raw

from tabthink.documents.layout.pieces import Piece
from tabthink.documents.readers.pdf.bulk import handle, unchecked
from tabthink.documents.readers.pdf.view import View

_RIGHT_TO_LEFT = re.compile("[\\u0591-\\u05f4\\u0621-\\u065f\\u066e-\\u06d3]{2,}")
_ALEF_LAM = re.compile("[\\u0622\\u0623\\u0625\\u0627]\\u0644")
#: India's scripts, Thai and Lao, which draw a syllable with several glyphs.
_CLUSTERED = re.compile("[\\u0900-\\u0eff]")
_EITHER = re.compile("[\\u0591-\\u0eff]")
#: Of the font's size: a narrower gap is no space.
_SPACE = 0.19


def mended(page: pdfium.PdfPage, letters: pdfium.PdfTextPage, text: str, view: View) -> list[Piece] | None:
    """A piece for each of PDFium's lines, if the page has such a script. `text` has a character for each index."""
    if text.isascii() or not _EITHER.search(text):
        return None
    if _RIGHT_TO_LEFT.search(text):
        kept = list(_RIGHT_TO_LEFT.sub(lambda word: _in_order(word, letters), text))
    elif _CLUSTERED.search(text):
        kept = _by_clusters(page, letters, text)
    else:
        return None
    pieces, start = [], 0
    for end in [*(at for at, each in enumerate(kept) if each.startswith(("\r", "\n"))), len(kept)]:
        if drawn := [at for at in range(start, end) if kept[at].strip()]:
            first, last = (letters.get_charbox(at, loose=True) for at in (drawn[0], drawn[-1]))
            left, right = min(first[0], last[0]), max(first[2], last[2])
            pieces.append(view.piece("".join(kept[start:end]).strip(), left, first[1], right, first[3]))
        start = end
    return pieces


def by_index(letters: pdfium.PdfTextPage) -> str:
    """A character for each of PDFium's indices."""
    codes = map(unchecked("FPDFText_GetUnicode"), repeat(handle(letters.raw)), range(letters.count_chars()))
    return "".join(chr(code) if 0 <= code <= 0x10FFFF else "\ufffd" for code in codes)


def _in_order(word: re.Match[str], letters: pdfium.PdfTextPage) -> str:
    """PDFium gives some words backwards, and the two letters of a ligature. Their places tell which."""
    places = list(range(*word.span()))
    if letters.get_charbox(places[0])[0] < letters.get_charbox(places[-1])[0]:
        places.reverse()
    text = "".join(word.string[at] for at in places)

    def ligature(pair: re.Match[str]) -> str:
        one, other = (letters.get_charbox(at) for at in places[pair.start() : pair.end()])
        return pair[0][::-1] if one == other else pair[0]

    return _ALEF_LAM.sub(ligature, text)


def _by_clusters(page: pdfium.PdfPage, letters: pdfium.PdfTextPage, text: str) -> list[str]:
    """What is kept of each character.

    A syllable's glyphs share an ActualText. PDFium may repeat that for each, and see a space in their room.
    """
    ends: dict[int, float] = {}
    for glyphs in page.get_objects([raw.FPDF_PAGEOBJ_TEXT]):
        if cluster := _cluster(glyphs.raw):
            ends[cluster] = max(ends.get(cluster, 0), glyphs.get_bounds()[2])
    speakers: dict[int, int] = {}
    kept = [""] * len(text)
    #: White space that PDFium made up, since the last letter; and where that letter ends.
    gap, end = "", 0.0
    for at, letter in enumerate(text):
        if not (drawn := raw.FPDFText_GetTextObject(letters, at)):
            gap += letter
            continue
        cluster, address = _cluster(drawn), ctypes.addressof(drawn.contents)
        if cluster and speakers.setdefault(cluster, address) != address:
            continue
        left, _, right, _ = letters.get_charbox(at, loose=not cluster)
        kept[at] = gap + letter if gap and abs(left - end) >= _SPACE * _size(drawn) else letter
        gap, end = "", ends.get(cluster, right)
    return kept


def _cluster(drawn: Any) -> int:
    """The same number for the objects that share an ActualText, and 0 for one with none."""
    for at in range(raw.FPDFPageObj_CountMarks(drawn)):
        mark = raw.FPDFPageObj_GetMark(drawn, at)
        if raw.FPDFPageObjMark_GetParamValueType(mark, b"ActualText"):
            return ctypes.addressof(mark.contents)
    return 0


def _size(drawn: Any) -> float:
    size, matrix = ctypes.c_float(), raw.FS_MATRIX()
    raw.FPDFTextObj_GetFontSize(drawn, size)
    raw.FPDFPageObj_GetMatrix(drawn, matrix)
    return float(abs(size.value * matrix.a))
