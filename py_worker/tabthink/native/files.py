"""The Files port over a folder."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(slots=True)
class FolderFiles:
    """Keeps no derived data: in CPython the rewrite takes a moment, and the folder may not be ours to write."""

    folder: Path

    @property
    def paths(self) -> list[str]:
        found = (file for pattern in ("*", "onnx/*", "*/*.gguf") for file in self.folder.glob(pattern))
        return [file.relative_to(self.folder).as_posix() for file in found if file.is_file()]

    def has(self, path: str) -> bool:
        return (self.folder / path).is_file()

    def size(self, path: str) -> int:
        return (self.folder / path).stat().st_size

    async def read(self, path: str, offset: int = 0, length: int | None = None) -> bytes:
        with (self.folder / path).open("rb") as file:
            file.seek(offset)
            return file.read(length)

    def locate(self, path: str) -> str:
        return str(self.folder / path)

    async def recall(self, key: str) -> bytes | None:
        return None

    async def keep(self, key: str, data: bytes) -> None:
        pass
