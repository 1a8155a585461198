"""Tells from a graph file alone, before its weights are fetched, whether either path could run it."""

from collections import Counter
from collections.abc import Mapping

from tabthink.formats.onnx.scan import scan
from tabthink.formats.onnx.schema import FLOAT16, Proto, attributes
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


async def preview(graph: str, sizes: Mapping[str, int], contents: Mapping[str, bytes]) -> str:
    """Raises `bad_model`, as loading would, or gives the precision. `contents` holds the graph file and the config."""
    files = _Listing(sizes, contents)
    model = (await scan(files, graph)).model
    signature(model, await configured_head_size(files))
    return precision_of(model)


def precision_of(model: Proto) -> str:
    """What the graph's matrices are, in the words that Transformers.js names its files with."""
    half = any(value.type.tensor_type.elem_type == FLOAT16 for value in model.graph.input)
    nodes = model.graph.node
    bits = Counter(attributes(node).get("bits", 4) for node in nodes if node.op_type == "MatMulNBits")
    if bits:
        return f"q{bits.most_common(1)[0][0]}{'f16' if half else ''}"
    return "q8" if any("MatMulInteger" in node.op_type for node in nodes) else "fp16" if half else "fp32"
