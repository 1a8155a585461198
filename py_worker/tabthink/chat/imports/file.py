"""From a file's bytes to JSON values, within the size limits."""

import io
import json
import re
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from typing import BinaryIO, cast

from tabthink.errors import TabthinkError
from tabthink.nesting import DEPTH_LIMIT, shape_of

MB = 1024 * 1024
#: Bytes of JSON, in one file or in all those read from a ZIP.
TEXT_LIMIT = 128 * MB
#: Pictures make an export large, but they are never read.
ZIP_LIMIT = 2048 * MB
#: The ZIP's own list of files; this is room for some 30,000.
DIRECTORY_LIMIT = 4 * MB
#: Chats compress about tenfold.
RATIO_LIMIT = 200
#: Real exports take some 30 bytes for each value.
VALUE_LIMIT = 10_000_000

_CHATGPT_NAME = re.compile(r"(.*/)?conversations(-\d+)?\.json", re.IGNORECASE)
_JSON_NAME = re.compile(r"(.*/)?[^./][^/]*\.jsonl?", re.IGNORECASE)
_SPACE = re.compile(r"\s*")


def refusal(message: str, advice: str = "") -> TabthinkError:
    return TabthinkError("bad_import", message, advice)


def values_of(file: BinaryIO) -> Iterator[list[object]]:
    """For each JSON file in `file`, its values: one, or one for each line."""
    size = file.seek(0, io.SEEK_END)
    file.seek(0)
    zipped = file.read(2) == b"PK"
    _check_size("The file is", size, ZIP_LIMIT if zipped else TEXT_LIMIT)
    file.seek(0)
    for data in _unzip(file) if zipped else [file.read(size)]:
        yield _parse(data)


def _check_size(subject: str, size: int, limit: int) -> None:
    if size > limit:
        raise refusal(
            f"{subject} {-(-size // MB):,} MB, and the limit is {limit // MB:,} MB.", "Import it in parts."
        )


class _ShortReads:
    """`zipfile` reads its directory in one piece, however large, and all else in small ones."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.seek, self.tell, self.seekable = file.seek, file.tell, file.seekable

    def read(self, size: int = -1) -> bytes:
        if size > DIRECTORY_LIMIT:
            raise refusal("The ZIP holds too many files.", "Unpack it, and import its conversations.json.")
        return self._file.read(size)


def _unzip(file: BinaryIO) -> Iterator[bytes]:
    try:
        with zipfile.ZipFile(cast(BinaryIO, _ShortReads(file))) as archive:
            for member in _members(archive):
                # Read in pieces, a member yields no more than the size that it declares.
                with archive.open(member) as source, io.BytesIO() as target:
                    shutil.copyfileobj(source, target, MB)
                    yield target.getvalue()
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, NotImplementedError) as error:
        raise refusal(f"The ZIP is damaged ({error}).", "Download it again.") from None


def _members(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    listed = sorted(archive.infolist(), key=lambda member: member.filename)
    members = [member for member in listed if _CHATGPT_NAME.fullmatch(member.filename)]
    members = members or [member for member in listed if _JSON_NAME.fullmatch(member.filename)]
    if not members:
        raise refusal("The ZIP holds no conversations.json, and no other JSON file.")
    size = sum(member.file_size for member in members)
    _check_size("The chats in the ZIP unpack to", size, TEXT_LIMIT)
    if size > max(4 * MB, RATIO_LIMIT * sum(member.compress_size for member in members)):
        raise refusal(f"The ZIP unpacks to over {RATIO_LIMIT} times its size, which no real chats do.")
    for member in members:
        if member.flag_bits & 1 or member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise refusal("The ZIP is encrypted or unusually compressed.", "Unpack it, and import its JSON.")
    return members


def _whole_number(digits: str) -> int | float:
    """JavaScript would round a longer one on its way to the store."""
    return int(digits) if len(digits) <= 15 else float(digits)


def _check_shape(text: str) -> None:
    values, depth = shape_of(text)
    if values > VALUE_LIMIT:
        raise refusal(f"The file holds over {VALUE_LIMIT:,} JSON values.", "Import it in parts.")
    if depth > DEPTH_LIMIT:
        raise refusal(f"The file's JSON is nested too deeply: the limit is {DEPTH_LIMIT} levels.")


def _parse(data: bytes) -> list[object]:
    decoder = json.JSONDecoder(parse_int=_whole_number)
    values, end = [], 0
    try:
        text = data.decode(json.detect_encoding(data))
        _check_shape(text)
        while (end := cast(re.Match[str], _SPACE.match(text, end)).end()) < len(text):
            value, end = decoder.raw_decode(text, end)
            values.append(value)
    except UnicodeDecodeError as error:
        raise refusal(f"The file is not UTF-8 text (byte {error.start:,}).", "Save it as UTF-8.") from None
    except json.JSONDecodeError as error:
        raise refusal(
            f"The file is not JSON: line {error.lineno}, column {error.colno}: {error.msg}."
        ) from None
    return values
