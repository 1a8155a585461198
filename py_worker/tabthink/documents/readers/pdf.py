"""The text of a PDF's pages, by PDFium. It is built without JavaScript, and forms are never started."""

import re
import unicodedata
from collections.abc import Callable
from contextlib import closing

import pypdfium2 as pdfium

from tabthink.documents.limits import PAGE_LIMIT, check_streams, check_text, refusal
from tabthink.documents.readers.scripts import text_of
from tabthink.protocol.documents import Section

#: A scanner may stamp this much text on a picture of a page, such as its own name and a date.
STAMP_BYTES = 60
#: Ligatures, Arabic letters' joined forms and Kangxi radicals: fonts give them in place of ordinary letters.
_GLYPH_FORMS = re.compile("[\ufb00-\ufdff\ufe70-\ufefc\u2f00-\u2fd5]+")
#: U+FFFE is PDFium's mark for a hyphen at the end of a line.
_UNPRINTED = re.compile("[\x00-\x08\x0b-\x1f\xad\ufffe]")
_BROKEN_LINE = re.compile("(?<=[\u0e00-\u0e7f\u3041-\u9fff，])\n(?=[\u0e00-\u0e7f\u3041-\u9fff])")


def read_pdf(data: bytes, progress: Callable[[int, int], None]) -> list[Section]:
    check_streams(data)
    try:
        document = pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
            raise refusal("encrypted", "is encrypted.", "Save a copy without a password.") from None
        raise
    with closing(document):
        if (count := len(document)) > PAGE_LIMIT:
            message = f"has {count:,} pages, and the limit is {PAGE_LIMIT:,}."
            raise refusal("pages", message, "Split it.", count=count, limit=PAGE_LIMIT)
        sections, length, producer = [], 0, document.get_metadata_value("Producer")
        for index in range(count):
            with closing(document[index]) as page, closing(page.get_textpage()) as text:
                words = _tidy(text_of(page, text, producer), producer)
                scanned = len(words.encode("utf-8", "replace")) < STAMP_BYTES and _is_picture(page)
            sections.append(Section(words, page=index + 1, scanned=scanned or None))
            length += len(sections[-1].text)
            check_text(length)
            progress(index + 1, count)
    if all(section.scanned or not section.text for section in sections):
        message = "has no text in it: its pages are blank, or scanned pictures."
        raise refusal("scanned", message, "Run it through text recognition (OCR) first.")
    return sections


def _is_picture(page: pdfium.PdfPage) -> bool:
    """Whether pictures cover most of it."""
    boxes = [image.get_bounds() for image in page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE])]
    covered = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
    return bool(covered > page.get_width() * page.get_height() / 2)


def _tidy(text: str, producer: str) -> str:
    # Chromium splits no word with this hyphen, and others none before a digit or a capital.
    text = re.sub("[\x02\ufffe]" + ("" if producer.startswith("Skia") else "(?=[0-9A-Z])"), "-", text)
    text = _GLYPH_FORMS.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
    return _BROKEN_LINE.sub("", _UNPRINTED.sub("", text)).strip()
