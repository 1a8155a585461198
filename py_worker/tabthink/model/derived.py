"""Data that is made from a model's files and kept beside them, so that later starts need not make it again."""

import zlib
from collections.abc import Awaitable, Callable, Iterator
from functools import cache
from importlib import resources
from importlib.resources.abc import Traversable

from tabthink.files import Files

_MAKERS = ("backends", "decoder", "engine", "families", "formats")


def _code(folder: Traversable) -> Iterator[bytes]:
    for entry in sorted(folder.iterdir(), key=lambda entry: entry.name):
        if entry.is_file():
            yield entry.read_bytes()
        elif entry.name != "__pycache__":
            yield from _code(entry)


@cache
def makers_version() -> int:
    """A checksum of the code that makes such data, as source or as bytecode. Changed code starts afresh."""
    package = resources.files("tabthink")
    return zlib.crc32(b"".join(code for name in _MAKERS for code in _code(package / name)))


def _key(kind: str, choices: object) -> str:
    return f"{kind}-{makers_version():08x}-{zlib.crc32(repr(choices).encode()):08x}"


async def recall(files: Files, kind: str, choices: object) -> bytes | None:
    """What was kept for the same `choices`. A damaged copy counts as none, which zlib's checksum shows."""
    try:
        return zlib.decompress(await files.recall(_key(kind, choices)) or b"")
    except zlib.error:
        return None


async def keep(files: Files, kind: str, choices: object, data: bytes) -> None:
    await files.keep(_key(kind, choices), zlib.compress(data, 1))


async def derived(files: Files, kind: str, choices: object, make: Callable[[], Awaitable[bytes]]) -> bytes:
    if (data := await recall(files, kind, choices)) is None:
        await keep(files, kind, choices, data := await make())
    return data
