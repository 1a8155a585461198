"""The port through which a model's files are read."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol


class Readable(Protocol):
    """One model's files, by their paths in its repository. They may still be on a hub."""

    def has(self, path: str) -> bool: ...

    def size(self, path: str) -> int: ...

    async def read(self, path: str, offset: int = 0, length: int | None = None) -> bytes: ...


class Files(Readable, Protocol):
    """A model's files on this device."""

    def locate(self, path: str) -> str:
        """Where the tokenizer and the engine open the file: a path on disk, or from the root of OPFS."""

    async def recall(self, key: str) -> bytes | None:
        """What `keep` stored for these very files, if it is still there."""

    async def keep(self, key: str, data: bytes) -> None:
        """Stores derived data under a file-name-safe key. It is only a cache, so this never fails."""


@dataclass(slots=True)
class InMemory:
    """`Readable` over files that are at hand."""

    contents: Mapping[str, bytes]

    def has(self, path: str) -> bool:
        return path in self.contents

    def size(self, path: str) -> int:
        return len(self.contents[path])

    async def read(self, path: str, offset: int = 0, length: int | None = None) -> bytes:
        return self.contents[path][offset : None if length is None else offset + length]
