"""The port through which a model's files are read."""

from typing import Protocol


class Files(Protocol):
    """One model's files, by their paths in its repository."""

    def has(self, path: str) -> bool: ...

    def size(self, path: str) -> int: ...

    async def read(self, path: str, offset: int = 0, length: int | None = None) -> bytes: ...

    def locate(self, path: str) -> str:
        """Where the tokenizer and the engine open the file: a path on disk, or from the root of OPFS."""

    async def recall(self, key: str) -> bytes | None:
        """What `keep` stored for these very files, if it is still there."""

    async def keep(self, key: str, data: bytes) -> None:
        """Stores derived data under a file-name-safe key. It is only a cache, so this never fails."""
