"""From a file's bytes to a Document. Each format's library is imported when a file needs it."""

import hashlib
import re
from collections.abc import Callable
from pathlib import PurePosixPath

from tabthink.documents.limits import check_size, check_text, refusal
from tabthink.errors import TabthinkError
from tabthink.protocol.documents import Document, Section

#: Told how many pages or sheets have been read, of how many.
Progress = Callable[[int, int], None]
#: What Run finds in its working folder, by name.
Files = dict[str, bytes]

_FORMATS = {".pdf": "pdf", ".docx": "docx", ".xlsx": "xlsx", ".xlsm": "xlsx", ".csv": "csv", ".tsv": "csv"}
_FORMATS |= dict.fromkeys([".html", ".htm", ".xhtml"], "html")
_PICTURE = re.compile(
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|II\*\0|MM\0\*|....ftyp(?:hei|mif|avif)|BM....\0{4}",
    re.DOTALL,
)
#: The container of Office files before 2007, and of later ones that have a password.
_COMPOUND = b"\xd0\xcf\x11\xe0"


def read_document(name: str, data: bytes, progress: Progress = lambda *_: None) -> tuple[Document, Files]:
    """Raises TabthinkError `bad_document`, which names the file and the cause."""
    try:
        check_size(len(data))
        sections, files = _read(name, data, progress)
        if not any(section.text.strip() for section in sections):
            raise refusal("no_text", "holds no text.")
        check_text(sum(len(section.text) for section in sections if section.profile is None))
    except TabthinkError as error:
        raise named(name, error) from None
    # The libraries raise errors of many kinds for a damaged file.
    except Exception as error:
        broken = refusal("broken", "is damaged or cut off.", "Save or download it again.")
        raise named(name, broken, repr(error)) from None
    digest = hashlib.sha256(name.encode("utf-8", "replace") + b"\0" + data).hexdigest()[:32]
    return Document(1, digest, name, sections), {name: data} | files


def named(name: str, error: TabthinkError, details: str = "") -> TabthinkError:
    params = error.params | {"name": name}
    return TabthinkError(
        "bad_document", f"{name} {error.message}", error.advice, details=details, params=params
    )


def format_of(name: str, start: bytes) -> str:
    return "pdf" if start.startswith(b"%PDF-") else _FORMATS.get(PurePosixPath(name).suffix.lower(), "text")


def _read(name: str, data: bytes, progress: Progress) -> tuple[list[Section], Files]:
    kind = format_of(name, data)
    if not data:
        return [], {}
    if _PICTURE.match(data):
        raise refusal("picture", "is a picture, and the model reads only text.", "Attach its text instead.")
    if data.startswith(_COMPOUND):
        if "EncryptedPackage".encode("utf-16-le") in data:
            raise refusal("encrypted", "is encrypted.", "Save a copy without a password.")
        raise refusal("old_office", "is in an old Office format.", "Save it as DOCX, XLSX or PDF.")
    if kind == "pdf":
        from tabthink.documents.readers.pdf import read_pdf

        return _with_text(name, read_pdf(data, progress))
    if kind == "docx":
        from tabthink.documents.readers.markup import read_docx

        return _with_text(name, [Section(read_docx(data))])
    if kind == "xlsx":
        from tabthink.documents.readers.sheets import read_workbook

        return read_workbook(name, data, progress)
    text = _decoded(data)
    if kind == "csv":
        from tabthink.documents.readers.sheets import read_csv

        return read_csv(name, text)
    if kind == "html":
        from tabthink.documents.readers.markup import text_of_html

        return _with_text(name, [Section(text_of_html(text))])
    return [Section(text)], {name: text.encode()}


def _with_text(name: str, sections: list[Section]) -> tuple[list[Section], Files]:
    """Run has no library for these formats, so it gets their text too, with a form feed between pages."""
    return sections, {f"{name}.txt": "\f".join(section.text for section in sections).encode()}


def _decoded(data: bytes) -> str:
    from charset_normalizer import from_bytes

    match = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252", "gb18030"], threshold=0.5).best()
    if match is None or "\0" in (text := str(match)):
        advice = "Attach PDF, DOCX, XLSX, CSV, HTML, Markdown or text; save text as UTF-8."
        message = "has NUL or other bytes that are not text, and is in no format that Tabthink reads."
        raise refusal("not_text", message, advice)
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
