"""Fills in the scanned sections of a document, from its picture or from the pages of its PDF."""

from collections.abc import Callable
from contextlib import closing

import numpy as np

from tabthink.documents.limits import check_pixels, check_text
from tabthink.documents.marks import unread
from tabthink.documents.recognition import Runtime, scale_for
from tabthink.documents.recognition.lines import Pixels
from tabthink.documents.recognition.reading import text_in
from tabthink.protocol.documents import Section


async def recognise_sections(
    sections: list[Section], data: bytes, runtime: Runtime, progress: Callable[[float, int], None]
) -> None:
    """`progress` is told how many of the scanned pages have been read."""
    scanned = [section for section in sections if section.scanned]
    done = 0

    def report(share: float) -> None:
        progress(done + share, len(scanned))

    for section in scanned:
        report(0)
        picture = page_picture(data, section.page) if section.page else await _picture(data, runtime)
        text, doubtful = await text_in(picture, runtime, report)
        done += 1
        # What the PDF itself says, such as a stamp or a comment, is exact, and stays unless it was recognised too.
        seen = "".join(text.split())
        own = [line for line in section.text.split("\n")[1:] if "".join(line.split()) not in seen]
        section.text = "\n".join([text or unread("picture"), *own])
        section.scanned, section.recognised, section.doubtful = None, bool(text) or None, doubtful or None
        check_text(sum(len(each.text) for each in sections))


async def _picture(data: bytes, runtime: Runtime) -> Pixels:
    from tabthink.documents.readers.pictures import size_of

    return await runtime.decode(data, min(1, scale_for(*size_of(data))))


def page_picture(data: bytes, number: int) -> Pixels:
    """A page of a PDF as a viewer shows it, at up to 200 dots to the inch on A4."""
    from pypdfium2 import raw

    from tabthink.documents.readers.pdf import open_pdf

    with closing(open_pdf(data)) as document, closing(document[number - 1]) as page:
        for image in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]):
            check_pixels(*image.get_px_size())
        with closing(page.render(scale=scale_for(*page.get_size()), rev_byteorder=True)) as bitmap:
            return np.array(bitmap.to_numpy()[:, :, :3])
