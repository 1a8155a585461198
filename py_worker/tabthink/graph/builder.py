"""Writes a new graph whose weights stay where they are in the downloaded files."""

import math
import struct
from collections.abc import Iterable, Sequence
from dataclasses import replace

from tabthink.engine.plan import Conversion, Feed, Span
from tabthink.graph.flow import NotUnderstood
from tabthink.graph.schema import FLOAT, FLOAT16, FORMATS, INT64, Model, Proto, add_node, place_outside
from tabthink.graph.signature import PRECISIONS
from tabthink.graph.weights import Weight


class Unsuited(Exception):
    """Our kernels do not take this decoder, though the fast graph does."""


class Builder:
    """Floating-point values all have the type `precision`. With `fed`, weights are inputs, not external data."""

    def __init__(self, precision: int, *, fed: bool) -> None:
        self.precision, self.fed = precision, fed
        self.feeds: list[Feed] = []
        self.data: dict[str, list[Span]] = {}
        self.conversions: list[Conversion] = []
        self.model = Model(ir_version=10)
        self.model.opset_import.add(domain="", version=21)
        self.model.opset_import.add(domain="com.microsoft", version=1)
        self._graph = self.model.graph
        self._graph.name = "tabthink"
        self._keys: dict[str, str] = {}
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

    def node(
        self, kind: str, inputs: Sequence[str], outputs: Sequence[str] = (), **attributes: float | list[int]
    ) -> str:
        """Adds a node, and returns its first output. "" stands for an input that is left out."""
        given = list(inputs)
        while not given[-1]:
            given.pop()
        return add_node(self._graph, kind, given, outputs or [self.name()], attributes)

    def rename_last(self, name: str) -> None:
        """Names the last node's output."""
        self._graph.node[-1].output[0] = name

    def numbers(self, *values: float, kind: int = INT64) -> str:
        name = f"c{len(self._graph.initializer)}"
        raw = struct.pack(f"<{len(values)}{FORMATS[kind]}", *values)
        self._graph.initializer.add(name=name, data_type=kind, dims=[len(values)], raw_data=raw)
        return name

    def shared(self, name: str, shape: Sequence[int], floats: Iterable[float]) -> str:
        """A tensor inside the graph, which is written only when first asked for."""
        if name not in self._weights:
            self._weights[name] = name
            raw = struct.pack(f"<{math.prod(shape)}f", *floats)
            self._graph.initializer.add(name=name, data_type=FLOAT, dims=shape, raw_data=raw)
        return name

    def stored(self, *parts: Weight | None, reader: str = "") -> str:
        """The key in `data` of the parts, joined end to end; "" if there are none.

        A `reader` gets a key that the graph does not share, so that the bytes can be dropped once it has read them.
        """
        present = [part for part in parts if part]
        if not present:
            return ""
        kind = present[0].type
        if any(part.type != kind for part in present):
            raise NotUnderstood("weights that belong together differ in type")
        spans = _joined([replace(p.span, widen=kind == FLOAT16 and self.precision == FLOAT) for p in present])
        # Kernels have one type for all floats, and the GPU takes data four bytes at a time.
        if self.fed and ((kind, self.precision) == (FLOAT, FLOAT16) or any(s.length % 4 for s in spans[:-1])):
            raise Unsuited
        key = self._keys.setdefault(reader + repr(spans), f"w{len(self._keys)}")
        self.data[key] = spans
        return key

    def weight(self, *parts: Weight | None) -> str:
        """The parts, stacked, as a value of the graph; "" if there are none."""
        if not (key := self.stored(*parts)):
            return ""
        present = [part for part in parts if part]
        shape = [sum(part.shape[0] for part in present), *present[0].shape[1:]]
        if (name := f"{key}.{len(shape)}d.{shape[0]}") not in self._weights:
            kind = FLOAT if self.data[key][0].widen else present[0].type
            if self.fed:
                self.feeds.append(Feed(name, PRECISIONS.get(kind, "uint8"), shape, key))
                self.input(name, kind, shape)
            else:
                self.external(name, kind, shape, key)
            narrow = (kind, self.precision) == (FLOAT, FLOAT16)
            self._weights[name] = self.node("Cast", [name], to=FLOAT16) if narrow else name
        return self._weights[name]

    def external(self, name: str, kind: int, shape: Sequence[int], file: str = "") -> str:
        """A tensor that is the whole of an external file, by default of the same name."""
        tensor = self._graph.initializer.add(name=name, data_type=kind, dims=shape)
        place_outside(tensor, file or name, math.prod(shape) * {FLOAT: 4, FLOAT16: 2}.get(kind, 1))
        return name


def _joined(spans: list[Span]) -> list[Span]:
    """With neighbours in a file made one."""
    joined = spans[:1]
    for span in spans[1:]:
        last = joined[-1]
        if span == replace(last, offset=last.offset + last.length // (last.runs or 1), length=span.length):
            joined[-1] = replace(last, length=last.length + span.length)
        else:
            joined.append(span)
    return joined


def _describe(value: Proto, kind: int, shape: Sequence[int | str]) -> None:
    value.type.tensor_type.elem_type = kind
    for size in shape:
        value.type.tensor_type.shape.dim.add(**{"dim_param" if isinstance(size, str) else "dim_value": size})
