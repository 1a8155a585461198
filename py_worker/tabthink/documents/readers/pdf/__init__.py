"""The text of a PDF's pages, by PDFium, which is built without JavaScript."""

import ctypes
import re
import unicodedata
from collections.abc import Callable
from contextlib import closing
from typing import Any

import pypdfium2 as pdfium
from pypdfium2 import raw

from tabthink.documents import layout
from tabthink.documents.layout.pieces import Piece
from tabthink.documents.limits import check_pages, check_streams, check_text, locked
from tabthink.documents.marks import unread
from tabthink.documents.readers.pdf.annotations import Annotations
from tabthink.documents.readers.pdf.graphics import Graphics
from tabthink.documents.readers.pdf.letters import Letters
from tabthink.documents.readers.pdf.runs import Runs
from tabthink.documents.readers.pdf.scripts import by_index, mended
from tabthink.documents.readers.pdf.view import View
from tabthink.protocol.documents import Section

#: A scanner may stamp this much text on a picture of a page, such as its own name and a date.
STAMP_BYTES = 60
#: Ligatures, Arabic letters' joined forms and Kangxi radicals: fonts give them in place of ordinary letters.
_GLYPH_FORMS = re.compile("[\ufb00-\ufdff\ufe70-\ufefc\u2f00-\u2fd5]+")
#: U+0002 and U+FFFE are PDFium's marks for a hyphen at the end of a line.
_HYPHEN = re.compile("[\x02\ufffe][\n ]?")
_UNPRINTED = re.compile("[\x00-\x08\x0b-\x1f\xad]")
_BROKEN_LINE = re.compile("\n(?<=[\u0e00-\u0e7f\u3041-\u9fff，]\n)(?=[\u0e00-\u0e7f\u3041-\u9fff])")
#: What a font gives that does not say which letters its shapes are.
_NO_LETTER = re.compile("[\x00\x01\x03-\x08\x0e-\x1f\x80-\x9f\ue000-\uf8ff\ufffd]")


def open_pdf(data: bytes) -> pdfium.PdfDocument:
    try:
        document = pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise locked() from None
        raise
    if (
        document.get_formtype() == raw.FORMTYPE_ACRO_FORM
        or document.get_formtype() == raw.FORMTYPE_XFA_FOREGROUND
    ):
        document.init_forms()
    return document


def read_pdf(data: bytes, progress: Callable[[int, int], None]) -> list[Section]:
    """A page that must be recognised is `scanned`, and holds a mark until it has been."""
    check_streams(data)
    with closing(open_pdf(data)) as document:
        check_pages(count := len(document))
        sections, length, producer = [], 0, document.get_metadata_value("Producer")
        for index in range(count):
            try:
                with closing(document[index]) as page, closing(page.get_textpage()) as letters:
                    text, scanned = _page(page, letters, document.formenv, producer)
            except pdfium.PdfiumError:
                text, scanned = unread("damaged page"), False
            sections.append(Section(text, page=index + 1, scanned=scanned or None))
            check_text(length := length + len(text))
            progress(index + 1, count)
        if sections:
            attached = [document.get_attachment(at).get_name() for at in range(document.count_attachments())]
            marks = [unread("attached file", name) for name in attached]
            marks += [unread("XFA form")] * (document.get_formtype() == raw.FORMTYPE_XFA_FULL)
            sections[-1].text = "\n".join([sections[-1].text, *marks]).strip()
    return sections


def _page(page: pdfium.PdfPage, letters: pdfium.PdfTextPage, form: Any, producer: str) -> tuple[str, bool]:
    text = _text(letters)
    view = View.of(letters, len(text))
    graphics, annotations = Graphics.of(page, view), Annotations.of(page, form, view)
    if (pieces := mended(page, letters, text, view)) is None:
        draws_spaces = producer.startswith(("Skia", "LibreOffice", "Microsoft", "ReportLab"))
        rules = [*graphics.rules, *annotations.rules]
        pieces = Letters(
            Runs(letters, text, view, rules, draws_spaces=draws_spaces), graphics.borders
        ).pieces()
    if _is_scan(page, view, text, pieces, graphics):
        kept = (
            ""
            if _is_garbled(text)
            else _tidy(layout.text_of(pieces, annotations.fields, annotations.marks), producer)
        )
        return f"{unread('scanned page')}\n{kept}".strip(), True
    if graphics.pictures and text and _is_recognised(letters, len(text)):
        graphics.pictures.clear()
    marks = [*graphics.marks(pieces), *annotations.marks]
    return _tidy(layout.text_of(pieces, annotations.fields, marks), producer), False


def _text(letters: pdfium.PdfTextPage) -> str:
    """A character for each of PDFium's indices."""
    count = letters.count_chars()
    buffer = (ctypes.c_ushort * (2 * count + 1))()
    size = raw.FPDFText_GetText(letters.raw, 0, count, buffer) - 1
    text = bytes(buffer)[: 2 * max(0, size)].decode("utf-16-le", "surrogatepass")
    return text if len(text) == count else by_index(letters)


def _is_scan(page: pdfium.PdfPage, view: View, text: str, pieces: list[Piece], graphics: Graphics) -> bool:
    """Whether the page's words are in a picture, in drawn outlines, or in a font that does not name its letters."""
    if _is_garbled(text):
        return True
    if not pieces:
        return bool(graphics.pictures) or graphics.paths > 20
    if not graphics.pictures:
        return False
    sheet = view.piece("", *page.get_bbox())
    covered = sum((box.right - box.left) * box.height for box in graphics.pictures)
    margin = sheet.height / 12
    stamped = all(not sheet.top + margin < piece.middle < sheet.bottom - margin for piece in pieces)
    little = stamped or sum(piece.size for piece in pieces) < STAMP_BYTES
    return little and covered > (sheet.right - sheet.left) * sheet.height / 2


def _is_garbled(text: str) -> bool:
    return len(_NO_LETTER.findall(text[:400])) > max(10, len(text[:400]) / 4)


def _is_recognised(letters: pdfium.PdfTextPage, count: int) -> bool:
    """Whether the text lies unseen over a scan, as a scanner's own recognition leaves it."""
    drawn = (
        raw.FPDFText_GetTextObject(letters.raw, at) for at in range(count // 2, min(count, count // 2 + 4))
    )
    return any(
        raw.FPDFTextObj_GetTextRenderMode(each) == raw.FPDF_TEXTRENDERMODE_INVISIBLE for each in drawn if each
    )


def _tidy(text: str, producer: str) -> str:
    def hyphen(found: re.Match[str]) -> str:
        # Chromium splits no word with this hyphen, and others none before a digit or a capital.
        return "-" * (producer.startswith("Skia") or not text[found.end() : found.end() + 1].islower())

    if "\x02" in text or "\ufffe" in text:
        text = _HYPHEN.sub(hyphen, text)
    if not text.isascii():
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        text = _BROKEN_LINE.sub(
            "", _GLYPH_FORMS.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
        )
    return (text if text.replace("\n", "").isprintable() else _UNPRINTED.sub("", text)).strip()
