"""A PDF page's text, mended in the scripts that PDFium misreads. Only pages that have them pay for it."""

import ctypes
import re
from itertools import pairwise
from typing import Any

import pypdfium2 as pdfium
from pypdfium2 import raw

_RIGHT_TO_LEFT = re.compile("[\\u0591-\\u05f4\\u0621-\\u065f\\u066e-\\u06d3]{2,}")
_ALEF_LAM = re.compile("[\\u0622\\u0623\\u0625\\u0627]\\u0644")
#: India's scripts, Thai and Lao, which draw a syllable with several glyphs.
_CLUSTERED = re.compile("[\\u0900-\\u0eff]")
#: A line with a Latin word, and with a few other letters that stand apart.
_STRAY = re.compile(r"(?m)^(?=.*[a-z]{3}).* [^\x00-\xff\s]{1,3}(?!\S)[^\r\n]*")
#: Of the font's size: a narrower gap is no space.
_SPACE = 0.19


def text_of(page: pdfium.PdfPage, letters: pdfium.PdfTextPage, producer: str) -> str:
    text = str(letters.get_text_range())
    if _RIGHT_TO_LEFT.search(text):
        return _RIGHT_TO_LEFT.sub(lambda word: _in_order(word, letters), _by_index(letters))
    if _CLUSTERED.search(text):
        return _by_clusters(page, letters)
    if "LibreOffice" in producer and _STRAY.search(text):
        return _STRAY.sub(lambda line: _left_to_right(line, letters), _by_index(letters))
    return text


def _by_index(letters: pdfium.PdfTextPage) -> str:
    """A character for each of PDFium's indices."""
    text = "".join(chr(raw.FPDFText_GetUnicode(letters, at)) for at in range(letters.count_chars()))
    return text.encode("utf-8", "replace").decode()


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


def _left_to_right(line: re.Match[str], letters: pdfium.PdfTextPage) -> str:
    """LibreOffice draws the letters that a font lacks after the rest of their line, in gaps that it left."""
    drawn = [at for at in range(*line.span()) if not raw.FPDFText_IsGenerated(letters, at)]
    boxes = {at: letters.get_charbox(at, loose=True) for at in drawn}
    ordered = sorted(drawn, key=lambda at: boxes[at][0])
    bottoms, tops = ([box[side] for box in boxes.values()] for side in (1, 3))
    # A word that is hyphenated makes one line of two.
    if ordered == drawn or max(bottoms) > min(tops):
        return line[0]
    text = line.string[ordered[0]]
    for before, at in pairwise(ordered):
        left, bottom, _, top = boxes[at]
        text += " " * (left - boxes[before][2] > _SPACE * (top - bottom)) + line.string[at]
    return re.sub(" +", " ", text)


def _by_clusters(page: pdfium.PdfPage, letters: pdfium.PdfTextPage) -> str:
    """A syllable's glyphs share an ActualText. PDFium may repeat that for each, and see a space in their room."""
    ends: dict[int, float] = {}
    for glyphs in page.get_objects([raw.FPDF_PAGEOBJ_TEXT]):
        if cluster := _cluster(glyphs.raw):
            ends[cluster] = max(ends.get(cluster, 0), glyphs.get_bounds()[2])
    speakers: dict[int, int] = {}
    kept: list[str] = []
    #: White space that PDFium made up, since the last letter; and where that letter ends.
    gap, end = "", 0.0
    for at, letter in enumerate(_by_index(letters)):
        if not (drawn := raw.FPDFText_GetTextObject(letters, at)):
            gap += letter
            continue
        cluster, address = _cluster(drawn), ctypes.addressof(drawn.contents)
        if cluster and speakers.setdefault(cluster, address) != address:
            continue
        left, _, right, _ = letters.get_charbox(at, loose=not cluster)
        if gap and abs(left - end) >= _SPACE * _size(drawn):
            kept.append(gap)
        kept.append(letter)
        gap, end = "", ends.get(cluster, right)
    return "".join(kept)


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
