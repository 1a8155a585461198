"""The embedding model as an ONNX graph over its safetensors file: BERT, the mean of its tokens, and a length of 1.

Four fifths of the file are the table of word vectors. That stays on disk, and the graph's input is the rows of it
that a text needs.
"""

import json
import math
import struct
from dataclasses import dataclass
from typing import Any

from tabthink.embedding.model import HEADS, LAYERS, WIDTH
from tabthink.formats.onnx.schema import EXTERNAL, FLOAT, INT64, Model, add_node

#: The name under which the graph expects the file without its table of word vectors.
EXTERNAL_FILE = "weights"
#: Bytes at the start of the file that hold its list of tensors, at most.
HEADER_LIMIT = 65536
_TABLE = "embeddings.word_embeddings.weight"


@dataclass(slots=True)
class Graph:
    #: Takes `words` [texts, tokens, WIDTH] and `mask` [texts, tokens], which is 0 for padding. Gives `vectors`.
    onnx: bytes
    #: Where the table of word vectors lies in the file.
    table_start: int
    table_end: int


def graph_of(header: bytes) -> Graph:
    writer = _Writer(header)
    node, weight, numbers = writer.node, writer.weight, writer.numbers

    def linear(x: str, name: str) -> str:
        matrix = node("Transpose", weight(f"{name}.weight"), perm=[1, 0])
        return node("Add", node("MatMul", x, matrix), weight(f"{name}.bias"))

    def norm(x: str, added: str, name: str) -> str:
        parts = (weight(f"{name}.LayerNorm.{part}") for part in ("weight", "bias"))
        return node("LayerNormalization", node("Add", x, added), *parts, epsilon=1e-12)

    def heads(x: str, name: str, order: list[int]) -> str:
        return node("Transpose", node("Reshape", linear(x, name), numbers(0, 0, HEADS, -1)), perm=order)

    length = node("Shape", "mask", start=1)
    positions = node("Slice", weight("embeddings.position_embeddings.weight"), numbers(0), length)
    first_type = node("Slice", weight("embeddings.token_type_embeddings.weight"), numbers(0), numbers(1))
    x = norm(node("Add", "words", first_type), positions, "embeddings")
    hidden = node("Mul", node("Sub", node("Unsqueeze", "mask", numbers(1, 2)), numbers(1.0)), numbers(1e9))
    for layer in (f"encoder.layer.{number}" for number in range(LAYERS)):
        own = f"{layer}.attention.self"
        scores = node("MatMul", heads(x, f"{own}.query", [0, 2, 1, 3]), heads(x, f"{own}.key", [0, 2, 3, 1]))
        scores = node("Add", node("Mul", scores, numbers(1 / math.sqrt(WIDTH / HEADS))), hidden)
        mixed = node("MatMul", node("Softmax", scores), heads(x, f"{own}.value", [0, 2, 1, 3]))
        mixed = node("Reshape", node("Transpose", mixed, perm=[0, 2, 1, 3]), numbers(0, 0, WIDTH))
        x = norm(x, linear(mixed, f"{layer}.attention.output.dense"), f"{layer}.attention.output")
        inner = node("Gelu", linear(x, f"{layer}.intermediate.dense"))
        x = norm(x, linear(inner, f"{layer}.output.dense"), f"{layer}.output")
    # The sum points the same way as the mean.
    total = node("ReduceSum", node("Mul", x, node("Unsqueeze", "mask", numbers(2))), numbers(1), keepdims=0)
    return writer.finish(node("Div", total, node("ReduceL2", total, numbers(1))))


class _Writer:
    def __init__(self, header: bytes) -> None:
        start = 8 + struct.unpack_from("<Q", header)[0]
        self._start, self._tensors = start, json.loads(header[8:start])
        self._table = [start + offset for offset in self._tensors[_TABLE]["data_offsets"]]
        self._model = Model(ir_version=10)
        self._model.opset_import.add(domain="", version=21)
        self._graph = self._model.graph
        self._graph.name = "embedding"
        _describe(self._graph.input.add(name="words"), "texts", "tokens", WIDTH)
        _describe(self._graph.input.add(name="mask"), "texts", "tokens")

    def node(self, operator: str, *inputs: str, **options: float | list[int]) -> str:
        return add_node(self._graph, operator, inputs, [f"v{len(self._graph.node)}"], options)

    def numbers(self, *values: float) -> str:
        kind, code = (FLOAT, "f") if isinstance(values[0], float) else (INT64, "q")
        name, raw = f"c{len(self._graph.initializer)}", struct.pack(f"<{len(values)}{code}", *values)
        self._graph.initializer.add(name=name, data_type=kind, dims=[len(values)], raw_data=raw)
        return name

    def weight(self, name: str) -> str:
        first, end = (self._start + offset for offset in self._tensors[name]["data_offsets"])
        offset = first if first < self._table[0] else first - (self._table[1] - self._table[0])
        shape = self._tensors[name]["shape"]
        tensor = self._graph.initializer.add(name=name, data_type=FLOAT, dims=shape, data_location=EXTERNAL)
        for key, value in (("location", EXTERNAL_FILE), ("offset", offset), ("length", end - first)):
            tensor.external_data.add(key=key, value=str(value))
        return name

    def finish(self, result: str) -> Graph:
        add_node(self._graph, "Identity", [result], ["vectors"], {})
        _describe(self._graph.output.add(name="vectors"), "texts", WIDTH)
        return Graph(self._model.SerializeToString(), *self._table)


def _describe(value: Any, *shape: int | str) -> None:
    value.type.tensor_type.elem_type = FLOAT
    for size in shape:
        value.type.tensor_type.shape.dim.add(**{"dim_param" if isinstance(size, str) else "dim_value": size})
