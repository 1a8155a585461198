"""From a file's bytes to a Document. Each format's library is imported when a file needs it."""

import hashlib
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from tabthink.documents.limits import check_size, check_text, refusal
from tabthink.documents.marks import without_unread
from tabthink.documents.readers.formats import format_of
from tabthink.documents.recognition import Runtime
from tabthink.errors import TabthinkError
from tabthink.protocol.documents import Document, Section

if TYPE_CHECKING:
    from tabthink.documents.tables.cells import Sheet

#: Told how many pages or sheets have been read, of how many.
Progress = Callable[[float, int], None]
#: What Run finds in its working folder, by name.
Files = dict[str, bytes]


def read_document(name: str, data: bytes, progress: Progress = lambda *_: None) -> tuple[Document, Files]:
    """Sections that are `scanned` hold only a mark, until `recognise` has read them.

    Raises TabthinkError `bad_document`, which names the file and the cause.
    """
    with refusing(name):
        check_size(len(data))
        sections, files = _read(name, data, progress) if data else ([], {})
        return _finished(name, data, sections, files)


async def recognise(
    document: Document, data: bytes, runtime: Runtime, progress: Progress = lambda *_: None
) -> tuple[Document, Files]:
    """The document with the text of its scanned sections."""
    from tabthink.documents.recognition.pages import recognise_sections

    with refusing(document.name):
        await recognise_sections(document.sections, data, runtime, progress)
        return _finished(document.name, data, *_with_text(document.name, document.sections))


@contextmanager
def refusing(name: str) -> Iterator[None]:
    """Turns what goes wrong in reading a file into a refusal that names it."""
    try:
        yield
    except TabthinkError as error:
        if error.code != "bad_document":
            raise
        raise _named(name, error) from None
    except MemoryError:
        raise _named(name, refusal("memory", "needs more memory than there is.", "Split it.")) from None
    # The libraries raise errors of many kinds for a damaged file.
    except Exception as error:
        broken = refusal("broken", "is damaged or cut off.", "Save or download it again.")
        raise _named(name, broken, repr(error)) from error


def original_name(name: str) -> str:
    """Where Run finds a file as it was, if its own name is taken by a cleaned copy."""
    suffix = PurePosixPath(name).suffix
    return f"{name.removesuffix(suffix)}.original{suffix}"


def _named(name: str, error: TabthinkError, details: str = "") -> TabthinkError:
    params = error.params | {"name": name}
    return TabthinkError(
        "bad_document", f"{name} {error.message}", error.advice, details=details, params=params
    )


def _finished(name: str, data: bytes, sections: list[Section], files: Files) -> tuple[Document, Files]:
    if not any(section.scanned or without_unread(section.text).strip() for section in sections):
        if any(section.text for section in sections):
            advice = "Text is recognised in a picture that is attached by itself, if it is in Latin or Chinese script."
            raise refusal("only_pictures", "holds no text that could be read.", advice)
        raise refusal("no_text", "holds no text.")
    check_text(sum(len(section.text) for section in sections if section.profile is None))
    # Replies cite places in the text, so a file that reads differently must become another document.
    digest = hashlib.sha256(name.encode("utf-8", "replace") + b"\0" + data)
    for section in sections:
        digest.update(f"\0{section.text}\0{section.profile}".encode("utf-8", "replace"))
    own = name if files.get(name, data) == data else original_name(name)
    return Document(2, digest.hexdigest()[:32], name, sections), files | {own: data}


def _read(name: str, data: bytes, progress: Progress) -> tuple[list[Section], Files]:
    match format_of(name, data):
        case "pdf":
            from tabthink.documents.readers.pdf import read_pdf

            return _with_text(name, read_pdf(data, progress))
        case "picture":
            from tabthink.documents.readers.pictures import read_picture

            return read_picture(data), {}
        case "docx":
            from tabthink.documents.readers.office.word import read_word

            return _with_text(name, [Section(read_word(data))])
        case "pptx":
            from tabthink.documents.readers.office.slides import read_slides

            return _with_text(name, read_slides(data, progress))
        case "xlsx":
            from tabthink.documents.readers.workbooks.xlsx import sheets_of_xlsx

            return _workbook(name, sheets_of_xlsx(data, progress))
        case "xls":
            from tabthink.documents.readers.workbooks.xls import sheets_of_xls

            return _workbook(name, sheets_of_xls(data, progress))
        case "ods":
            from tabthink.documents.readers.workbooks.ods import sheets_of_ods

            return _workbook(name, sheets_of_ods(data, progress))
        case "csv":
            from tabthink.documents.readers.delimited import sheet_of_csv
            from tabthink.documents.tables import read_sheets

            return read_sheets(name, [sheet_of_csv(_decoded(data))])
        case "html":
            from tabthink.documents.readers.html import text_of_html

            return _with_text(name, [Section(text_of_html(_decoded(data)))])
        case "text":
            text = _decoded(data)
            return [Section(text)], {name: text.encode()}


def _workbook(name: str, sheets: Iterable["Sheet"]) -> tuple[list[Section], Files]:
    from tabthink.documents.tables import read_sheets

    sections, tables = read_sheets(name, sheets)
    return sections, tables | _with_text(name, sections)[1]


def _with_text(name: str, sections: list[Section]) -> tuple[list[Section], Files]:
    """Run has no library for these formats, so it gets their text too, with a form feed between sections."""
    return sections, {f"{name}.txt": "\f".join(section.text for section in sections).encode()}


def _decoded(data: bytes) -> str:
    from chardet import EncodingEra, detect

    # A terminal shows these in a log as colours, not as text.
    data = re.sub(rb"\x1b\[[0-9;]*[mK]", b"", data)
    encoding = detect(data, encoding_era=EncodingEra.MODERN_WEB, max_bytes=len(data), prefer_superset=True)[
        "encoding"
    ]
    if encoding is None:
        advice = "Attach PDF, DOCX, PPTX, a workbook, CSV, HTML, a picture or text."
        raise refusal("not_text", "is not text, and is in no format that Tabthink reads.", advice)
    return data.decode(encoding).removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
