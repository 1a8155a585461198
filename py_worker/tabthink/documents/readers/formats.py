"""Which format a file is in. Its first bytes count for more than its name."""

import io
import re
import zipfile
from pathlib import PurePosixPath
from typing import Literal

from tabthink.documents.limits import locked, refusal
from tabthink.errors import TabthinkError

Format = Literal["pdf", "docx", "pptx", "xlsx", "xls", "ods", "picture", "csv", "html", "text"]

_PICTURE = re.compile(rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|BM....\0{4}", re.DOTALL)
_OTHER_PICTURE = re.compile(rb"II\*\0|MM\0\*|\0...ftyp(?:hei|hev|mif|avif)", re.DOTALL)
_SOUND = re.compile(
    rb"ID3[\x02-\x04]|RIFF....WAVE|OggS\0|fLaC[\0\x80]|FORM....AIF|\0...ftypM4[AB]|#!AMR|MThd\0|caff\0|\xff[\xe2\xe3\xf1-\xf3\xf9-\xfb]",
    re.DOTALL,
)
_VIDEO = re.compile(rb"\0...ftyp|\x1a\x45\xdf\xa3|RIFF....AVI ", re.DOTALL)
#: The container of Office files before 2007, and of later ones that have a password.
_COMPOUND = b"\xd0\xcf\x11\xe0"
_BY_FOLDER: dict[str, Format] = {"word": "docx", "ppt": "pptx", "xl": "xlsx"}
_BY_SUFFIX: dict[str, Format] = {
    ".csv": "csv",
    ".tsv": "csv",
    ".html": "html",
    ".htm": "html",
    ".xhtml": "html",
}


def format_of(name: str, data: bytes) -> Format:
    """Refuses a format that is known and not read."""
    suffix = PurePosixPath(name).suffix.lower()
    if data.startswith(b"%PDF-") or (suffix == ".pdf" and b"%PDF-" in data[:1024]):
        return "pdf"
    if _PICTURE.match(data):
        return "picture"
    if data.startswith(b"PK\x03\x04"):
        return _archive_format(data)
    if data.startswith(_COMPOUND):
        if "EncryptedPackage".encode("utf-16-le") in data:
            raise locked()
        if suffix in (".xls", ".xlt", ".xlsx"):
            return "xls"
        raise _other_office()
    if data.startswith(b"{\\rtf"):
        raise _other_office()
    if _OTHER_PICTURE.match(data):
        raise refusal(
            "picture", "is a picture in a format that Tabthink does not read.", "Save it as JPEG or PNG."
        )
    if _SOUND.match(data):
        raise refusal("sound", "is a sound file, and the model reads only text.", "Attach a transcript.")
    if _VIDEO.match(data):
        raise refusal("video", "is a video, and the model reads only text.", "Attach a transcript.")
    if suffix in (".pdf", ".docx", ".pptx", ".xlsx"):
        raise ValueError(f"It does not start as a {suffix} file does.")
    # Banks and shops offer a web page or a CSV file for download under the name of a workbook.
    if suffix == ".xls":
        return "html" if data.lstrip(b"\xef\xbb\xbf \r\n\t").startswith(b"<") else "csv"
    return _BY_SUFFIX.get(suffix, "text")


def _archive_format(data: bytes) -> Format:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = [member.replace("\\", "/") for member in archive.namelist()]
        if "mimetype" in members:
            with archive.open("mimetype") as stream:
                if b"opendocument.spreadsheet" in stream.read(100):
                    return "ods"
    folders = [_BY_FOLDER[folder] for member in members if (folder := member.partition("/")[0]) in _BY_FOLDER]
    if folders and "xl/workbook.bin" not in members:
        return folders[0]
    if folders or "mimetype" in members or any(member.endswith(".iwa") for member in members):
        raise _other_office()
    raise refusal("archive", "is a ZIP archive.", "Unpack it, and attach the folder.")


def _other_office() -> TabthinkError:
    message = "is in an office format that Tabthink does not read."
    return refusal("other_office", message, "Save it as DOCX, XLSX, PPTX or PDF.")
