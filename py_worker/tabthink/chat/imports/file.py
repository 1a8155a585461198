"""The bytes of a file, or of the JSON files in a ZIP, within the size limits."""

import io
import re
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from typing import IO, BinaryIO, cast

from tabthink.chat.imports.errors import IN_PARTS, KNOWN_FORMATS, refusal
from tabthink.errors import TabthinkError

MB = 1024 * 1024
#: Bytes of JSON in one file, which is parsed whole.
TEXT_LIMIT = 128 * MB
#: Pictures make an export large, but they are never read. This also bounds all that is unpacked from one.
ZIP_LIMIT = 2048 * MB
#: The ZIP's own list of files; this is room for some 30,000.
DIRECTORY_LIMIT = 4 * MB
#: Chats compress about tenfold.
RATIO_LIMIT = 200

_CHATS = re.compile(r"(.*/)?conversations(-\d+)?\.json", re.IGNORECASE)
#: OpenAI's privacy portal puts the usual export inside another ZIP.
_INNER_ZIP = re.compile(r"(.*/)?conversations[^/]*\.zip", re.IGNORECASE)
_ANY_JSON = re.compile(r"(.*/)?[^./][^/]*\.jsonl?", re.IGNORECASE)


def contents_of(file: BinaryIO) -> Iterator[bytes]:
    size = file.seek(0, io.SEEK_END)
    file.seek(0)
    zipped = file.read(2) == b"PK"
    _check_size(size, ZIP_LIMIT if zipped else TEXT_LIMIT)
    file.seek(0)
    yield from _unzip(file, size) if zipped else [file.read(size)]


def _check_size(size: int, limit: int, name: str = "") -> None:
    """`name` is that of a file in a ZIP."""
    if size <= limit:
        return
    size, limit = -(-size // MB), limit // MB
    if name:
        message = f"{name} would unpack to {size:,} MB, and the limit is {limit:,} MB."
        raise refusal("unpacks_large", message, IN_PARTS, name=name, size=size, limit=limit)
    message = f"The file is {size:,} MB, and the limit is {limit:,} MB."
    raise refusal("too_large", message, IN_PARTS, size=size, limit=limit)


def _unzip(file: BinaryIO, size: int) -> Iterator[bytes]:
    """`size` is the ZIP's own."""
    unpacked = 0
    try:
        for archive, members in _archives(file, (_CHATS, _INNER_ZIP, _ANY_JSON)):
            unpacked += sum(member.file_size for member in members)
            _check_unpacked(unpacked, size)
            for member in members:
                # Read in pieces, a member yields no more than the size that it declares.
                with archive.open(member) as source, io.BytesIO() as target:
                    shutil.copyfileobj(source, target, MB)
                    yield target.getvalue()
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, NotImplementedError) as error:
        raise refusal(
            "zip_damaged", f"The ZIP is damaged or cut off ({error}).", "Download it again."
        ) from None


def _archives(
    file: IO[bytes], kinds: tuple[re.Pattern[str], ...]
) -> Iterator[tuple[zipfile.ZipFile, list[zipfile.ZipInfo]]]:
    """The ZIP, or those in it, each with its JSON files. Only the first of `kinds` that it holds is read."""
    with zipfile.ZipFile(cast(BinaryIO, _ShortReads(file))) as archive:
        listed = sorted(archive.infolist(), key=lambda member: member.header_offset)
        kind = next((kind for kind in kinds if any(kind.fullmatch(each.filename) for each in listed)), None)
        if kind is None:
            raise refusal(
                "zip_empty", "The ZIP holds no conversations.json, and no other JSON file.", KNOWN_FORMATS
            )
        members = [member for member in listed if kind.fullmatch(member.filename)]
        for member in members:
            _check_size(
                member.file_size, ZIP_LIMIT if kind is _INNER_ZIP else TEXT_LIMIT, member.filename[-80:]
            )
            if member.flag_bits & 1 or member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                message = "The ZIP is encrypted or unusually compressed."
                raise refusal("zip_locked", message, "Unpack it, and import its JSON.")
        _check_unpacked(sum(each.file_size for each in members), sum(each.compress_size for each in members))
        if kind is not _INNER_ZIP:
            yield archive, members
            return
        for member in members:
            with archive.open(member) as inner:
                yield from _inner(inner)


def _inner(file: IO[bytes]) -> Iterator[tuple[zipfile.ZipFile, list[zipfile.ZipInfo]]]:
    """A large export comes in several ZIPs, some of which hold only pictures."""
    try:
        yield from _archives(file, (_CHATS,))
    except TabthinkError as error:
        if error.params["reason"] != "zip_empty":
            raise


def _check_unpacked(size: int, packed: int) -> None:
    _check_size(size, ZIP_LIMIT, "The ZIP")
    if size > max(4 * MB, RATIO_LIMIT * packed):
        message = f"The ZIP unpacks to over {RATIO_LIMIT} times its size, which no real chats do."
        raise refusal("zip_bomb", message, limit=RATIO_LIMIT)


class _ShortReads:
    """`zipfile` reads its directory in one piece, however large, and all else in small ones."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self.seek, self.tell, self.seekable = file.seek, file.tell, file.seekable

    def read(self, size: int = -1) -> bytes:
        if size > DIRECTORY_LIMIT:
            advice = "Unpack it, and import its conversations.json."
            raise refusal("zip_crowded", "The ZIP holds too many files.", advice)
        return self._file.read(size)
