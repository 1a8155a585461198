"""Whether a file looks like what its name says. This is all the check there is where no hash is known."""

from collections.abc import Awaitable, Callable

from tabthink.nesting import parse_json

Read = Callable[[int, int], Awaitable[bytes]]

#: A tokenizer's megabytes would take Python seconds to parse.
_PARSED_WHOLE = 1_000_000
_GRAPH_FIELD = 7
_MOST_FIELDS = 10_000


async def fault_in(path: str, size: int, read: Read) -> str | None:
    """What is wrong with the file, in words that follow its name."""
    start = await read(0, 256)
    if start.startswith(b"version https://git-lfs"):
        return "is a Git LFS pointer and not the file itself"
    if path.endswith(".json") and not await _is_json(size, start, read):
        return "is not JSON"
    if path.endswith(".onnx") and not await _is_onnx(size, read):
        return "is not a whole ONNX file"
    return None


async def _is_json(size: int, start: bytes, read: Read) -> bool:
    if size > _PARSED_WHOLE:
        end = await read(size - 256, 256)
        return start.decode("utf-8-sig", "ignore").lstrip().startswith("{") and end.rstrip().endswith(b"}")
    try:
        parse_json(await read(0, size))
    except ValueError:
        return False
    return True


async def _is_onnx(size: int, read: Read) -> bool:
    """The outermost protobuf fields include a graph, and end where the file does."""
    position, has_graph = 0, False
    for _ in range(_MOST_FIELDS):
        if position >= size:
            break
        header = await read(position, 20)
        tag, after_tag = _varint(header, 0)
        value, after_value = _varint(header, after_tag)
        if tag < 8 or tag & 7 not in (0, 2):
            return False
        has_graph |= tag >> 3 == _GRAPH_FIELD
        position += after_value + (value if tag & 7 == 2 else 0)
    return has_graph and position == size


def _varint(data: bytes, start: int) -> tuple[int, int]:
    value = 0
    for index, byte in enumerate(data[start:]):
        value |= (byte & 127) << 7 * index
        if byte < 128:
            return value, start + index + 1
    return value, len(data) + 1
