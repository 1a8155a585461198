"""Tells from a graph file alone, before its weights are fetched, whether either path could run it."""

from collections.abc import Mapping

from tabthink.formats.onnx.scan import scan
from tabthink.formats.onnx.signature import configured_head_size, signature


class _Listing:
    """`Readable` over the few files that were read. The others have only their sizes, and read as empty."""

    def __init__(self, sizes: Mapping[str, int], contents: Mapping[str, bytes]) -> None:
        self._sizes, self._contents = sizes, contents

    def has(self, path: str) -> bool:
        return path in self._sizes

    def size(self, path: str) -> int:
        return len(self._contents[path]) if path in self._contents else self._sizes[path]

    async def read(self, path: str, offset: int = 0, length: int | None = None) -> bytes:
        if path not in self._contents:
            return b""
        return self._contents[path][offset : None if length is None else offset + length]


async def preview(graph: str, sizes: Mapping[str, int], contents: Mapping[str, bytes]) -> None:
    """Raises `bad_model`, as loading would. `contents` holds the graph file and the config."""
    files = _Listing(sizes, contents)
    signature((await scan(files, graph)).model, await configured_head_size(files))
