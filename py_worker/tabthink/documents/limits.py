"""How large a file may be, and the refusal of one that cannot be read."""

import io
import re
import zipfile
import zlib

from tabthink.errors import TabthinkError

MB = 1024 * 1024
SIZE_LIMIT = 50 * MB
PAGE_LIMIT = 1000
#: A thousand dense pages. A table may be longer, as it reaches the model as a profile.
TEXT_LIMIT = 6_000_000
#: Of the XML in a workbook, which is read as a stream, or of one stream in a PDF.
UNPACKED_LIMIT = 200 * MB
#: A DOCX or PPTX is parsed whole, into many times its size.
PARSED_LIMIT = 30 * MB
#: Office files compress some tenfold to fiftyfold.
RATIO_LIMIT = 200
COLUMN_LIMIT = 2000
CELL_LIMIT = 20_000_000
#: Of one picture, which takes four bytes a pixel to decode. A phone's camera gives 12 to 50 million.
PIXEL_LIMIT = 65_000_000

#: Pictures, films and embedded files within an Office file, which are never unpacked.
_NEVER_UNPACKED = re.compile(r"(?:^|[/\\])(?:media|embeddings|Pictures|fonts)[/\\]")
_PDF_STREAM = re.compile(rb"(?<!end)stream\r?\n")


def refusal(reason: str, message: str, advice: str = "", **values: str | float) -> TabthinkError:
    """`message` goes on from the file's name, which `read_document` puts before it."""
    return TabthinkError("bad_document", message, advice, params={"reason": reason, **values})


def locked() -> TabthinkError:
    return refusal("encrypted", "is encrypted.", "Save a copy without a password.")


def check_size(size: int) -> None:
    if size > SIZE_LIMIT:
        limit = SIZE_LIMIT // MB
        raise refusal(
            "oversized", f"is larger than {limit} MB, the limit for a file.", "Split it.", limit=limit
        )


def check_text(length: int) -> None:
    if length > TEXT_LIMIT:
        message = f"has more than {TEXT_LIMIT:,} characters, the limit for a file."
        raise refusal("characters", message, "Split it.", limit=TEXT_LIMIT)


def check_pages(count: int) -> None:
    if count > PAGE_LIMIT:
        message = f"has {count:,} pages, and the limit is {PAGE_LIMIT:,}."
        raise refusal("pages", message, "Split it.", count=count, limit=PAGE_LIMIT)


def check_cells(columns: int, rows: int) -> None:
    if columns > COLUMN_LIMIT:
        raise refusal("columns", f"has more than {COLUMN_LIMIT:,} columns.", "Split it.", limit=COLUMN_LIMIT)
    if columns * rows > CELL_LIMIT:
        raise refusal("cells", f"has more than {CELL_LIMIT:,} cells.", "Split it.", limit=CELL_LIMIT)


def check_pixels(width: int, height: int) -> None:
    if width * height > PIXEL_LIMIT:
        limit = PIXEL_LIMIT // 1_000_000
        message = f"has a picture of {width:,} × {height:,} pixels, and the limit is {limit} million."
        raise refusal(
            "pixels", message, "Save it at a lower resolution.", width=width, height=height, limit=limit
        )


def is_media(member: str) -> bool:
    return bool(_NEVER_UNPACKED.search(member))


def check_archive(data: bytes, limit: int) -> None:
    """Judges by the sizes that the archive declares."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = archive.infolist()
        limit = min(limit, max(8 * MB, RATIO_LIMIT * len(data)))
        parts = [member for member in members if not is_media(member.filename)]
        if sum(part.file_size for part in parts) > limit:
            raise _unpacks_large(limit)
        if any(member.file_size > UNPACKED_LIMIT for member in members):
            raise _unpacks_large(UNPACKED_LIMIT)
        # Read in pieces, a member that is larger than it declares fails its checksum before it fills memory.
        for part in parts:
            with archive.open(part) as stream:
                while stream.read(MB):
                    pass


def check_streams(data: bytes) -> None:
    """PDFium unpacks a stream whole, so each but a picture's is first measured here, a piece at a time."""
    view, total = memoryview(data), 0
    for found in _PDF_STREAM.finditer(data):
        if re.search(
            rb"/Subtype\s*/Image", data[max(0, found.start() - 500) : found.start()].rpartition(b"obj")[2]
        ):
            continue
        inflater, size = zlib.decompressobj(), 0
        try:
            for at in range(found.end(), len(data), 16384):
                size += len(inflater.decompress(view[at : at + 16384]))
                if inflater.eof or size > UNPACKED_LIMIT:
                    break
        except zlib.error:
            pass
        total += size
        if size > UNPACKED_LIMIT or total > 5 * UNPACKED_LIMIT:
            raise _unpacks_large(UNPACKED_LIMIT)


def _unpacks_large(limit: int) -> TabthinkError:
    return refusal("unpacks", f"would unpack to more than {limit // MB} MB.", "Split it.", limit=limit // MB)
