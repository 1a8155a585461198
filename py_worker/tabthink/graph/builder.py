"""Writes a new graph whose weights stay where they are in the downloaded files."""

import math
import struct
from collections.abc import Sequence
from dataclasses import dataclass, replace

from tabthink.graph.decoder import Linear, Rotary, Weight
from tabthink.graph.flow import NotUnderstood
from tabthink.graph.schema import FLOAT, FLOAT16, INT32, Model, Proto, add_node, place_outside
from tabthink.graph.signature import PRECISIONS
from tabthink.ports import Feed, Span


def rows(weight: Weight, start: int, stop: int) -> Weight:
    """A slice along the first axis."""
    width, stop = weight.span.length // weight.shape[0], min(stop, weight.shape[0])
    span = replace(weight.span, offset=weight.span.offset + start * width, length=(stop - start) * width)
    return Weight(weight.type, (stop - start, *weight.shape[1:]), span)


@dataclass(slots=True)
class Matrix:
    """The names of a quantised matrix's tensors; "" for those it lacks."""

    quants: str
    scales: str
    zero_points: str
    bias: str


class Builder:
    """Floating-point values all have the type `precision`. With `fed`, weights are inputs, not external data."""

    def __init__(self, precision: int, *, fed: bool) -> None:
        self.precision = precision
        self._fed = fed
        self.feeds: list[Feed] = []
        self.data: dict[str, list[Span]] = {}
        self.model = Model(ir_version=10)
        self.model.opset_import.add(domain="", version=21)
        self.model.opset_import.add(domain="com.microsoft", version=1)
        self._graph = self.model.graph
        self._graph.name = "tabthink"
        self._weights: dict[str, str] = {}

    def input(self, name: str, kind: int, shape: Sequence[int | str]) -> str:
        _describe(self._graph.input.add(name=name), kind, shape)
        return name

    def output(self, name: str, shape: Sequence[int | str]) -> str:
        _describe(self._graph.output.add(name=name), self.precision, shape)
        return name

    def name(self) -> str:
        """A name for an output of the next node."""
        return f"v{len(self._graph.node)}"

    def node(self, kind: str, inputs: Sequence[str], outputs: Sequence[str] = (), **attributes: float) -> str:
        """Adds a node, and returns its first output."""
        return add_node(self._graph, kind, inputs, outputs or [self.name()], attributes)

    def index(self, value: int, kind: int = INT32) -> str:
        """A constant of one whole number."""
        name = f"c{len(self._graph.initializer)}"
        raw = struct.pack("<i" if kind == INT32 else "<q", value)
        self._graph.initializer.add(name=name, data_type=kind, dims=[1], raw_data=raw)
        return name

    def weight(self, *parts: Weight, shape: Sequence[int] | None = None) -> str:
        """The parts, joined end to end. One size in `shape` may be -1."""
        key = repr((parts, shape))
        if key not in self._weights:
            self._weights[key] = self._add_weight(parts, shape or parts[0].shape)
        return self._weights[key]

    def matrix(self, linears: Sequence[Linear]) -> Matrix:
        """Matrices of one form, stacked."""
        count = sum(linear.outputs for linear in linears)
        block_bytes = linears[0].block_size * linears[0].bits // 8
        zero_points = [linear.zero_points for linear in linears if linear.zero_points]
        biases = [linear.bias for linear in linears if linear.bias]
        return Matrix(
            self.weight(*(linear.quants for linear in linears), shape=(count, -1, block_bytes)),
            self.weight(*(linear.scales for linear in linears), shape=(count, -1)),
            self.weight(*zero_points, shape=(count, -1)) if zero_points else "",
            self.weight(*biases, shape=(count,)) if biases else "",
        )

    def tables(self, rotary: Rotary, context: int) -> list[str]:
        """The cosines and sines, without the rows past the context."""
        return [self.weight(rows(table, 0, context)) for table in (rotary.cos, rotary.sin)]

    def _add_weight(self, parts: Sequence[Weight], shape: Sequence[int]) -> str:
        kind = parts[0].type
        if any(part.type != kind for part in parts):
            raise NotUnderstood("the attention weights differ in type")
        widen = kind == FLOAT16 and self.precision == FLOAT
        count = sum(math.prod(part.shape) for part in parts)
        name = f"w{len(self.data)}"
        self.data[name] = [replace(part.span, widen=widen) for part in parts]
        kind, sizes = (
            FLOAT if widen else kind,
            [count // -math.prod(shape) if size == -1 else size for size in shape],
        )
        if self._fed:
            self.feeds.append(Feed(name, PRECISIONS.get(kind, "uint8"), sizes))
            return self.input(name, kind, sizes)
        tensor = self._graph.initializer.add(name=name, data_type=kind, dims=sizes)
        place_outside(tensor, name, sum(part.span.length for part in parts) * (2 if widen else 1))
        return self.node("Cast", [name], to=FLOAT16) if kind == FLOAT and self.precision == FLOAT16 else name


def _describe(value: Proto, kind: int, shape: Sequence[int | str]) -> None:
    value.type.tensor_type.elem_type = kind
    for size in shape:
        value.type.tensor_type.shape.dim.add(**{"dim_param" if isinstance(size, str) else "dim_value": size})
