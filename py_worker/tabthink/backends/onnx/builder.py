"""Writes a new graph, in float32, whose weights stay where they are in the downloaded files."""

import math
import struct
from collections.abc import Callable, Iterable, Sequence

from tabthink.backends.data import Data
from tabthink.decoder.weights import Weight
from tabthink.engine.plan import State
from tabthink.formats.onnx.schema import (
    FLOAT,
    FLOAT16,
    FORMATS,
    INT64,
    UINT8,
    Model,
    Proto,
    add_node,
    place_outside,
)

_TYPES = {"F32": FLOAT, "F16": FLOAT16, "U8": UINT8}


class Builder:
    def __init__(self) -> None:
        self.data = Data()
        self.states: list[State] = []
        self.model = Model(ir_version=10)
        self.model.opset_import.add(domain="", version=21)
        self.model.opset_import.add(domain="com.microsoft", version=1)
        self._graph = self.model.graph
        self._graph.name = "tabthink"
        self._made: dict[object, str] = {}

    def once(self, key: object, make: Callable[[], str]) -> str:
        """The value that `make` gave when `key` was first asked for."""
        if key not in self._made:
            self._made[key] = make()
        return self._made[key]

    def input(self, name: str, kind: int, shape: Sequence[int | str]) -> str:
        _describe(self._graph.input.add(name=name), kind, shape)
        return name

    def output(self, name: str, shape: Sequence[int | str]) -> str:
        _describe(self._graph.output.add(name=name), FLOAT, shape)
        return name

    def state(self, *shape: int) -> State:
        """A new input and output of the graph, with this shape for each entry of the batch."""
        name = f"state.{len(self.states)}"
        past, present = self.input(f"past.{name}", FLOAT, ["batch", *shape]), f"present.{name}"
        self.states.append(State(past, self.output(present, ["batch", *shape]), "float32", [1, *shape]))
        return self.states[-1]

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

    def reshape(self, value: str, *shape: int) -> str:
        """0 keeps an axis as it is, and -1 takes what is left."""
        return self.node("Reshape", [value, self.numbers(*shape)])

    def slice(self, value: str, axis: int, start: int, stop: int = 2**31 - 1) -> str:
        return self.node("Slice", [value, *map(self.numbers, (start, stop, axis))])

    def numbers(self, *values: float, kind: int = INT64) -> str:
        return self.once((kind, values), lambda: self.constant([len(values)], values, kind))

    def scalar(self, value: float, kind: int = FLOAT) -> str:
        return self.once((kind, value), lambda: self.constant([], [value], kind))

    def constant(self, shape: Sequence[int], values: Iterable[float], kind: int = FLOAT) -> str:
        """A tensor inside the graph."""
        name = f"c{len(self._graph.initializer)}"
        raw = struct.pack(f"<{math.prod(shape)}{FORMATS[kind]}", *values)
        self._graph.initializer.add(name=name, data_type=kind, dims=shape, raw_data=raw)
        return name

    def weight(self, weight: Weight | None, *, widen: bool = True) -> str:
        """The weight as a value of the graph; "" for none."""
        if weight is None:
            return ""
        weight = weight.widened() if widen else weight
        return self.external(self.data.key(weight), _TYPES[weight.type], weight.shape)

    def external(self, file: str, kind: int, shape: Sequence[int]) -> str:
        """A tensor that is the whole of an external file."""

        def make() -> str:
            tensor = self._graph.initializer.add(name=f"{file}{list(shape)}", data_type=kind, dims=shape)
            place_outside(tensor, file, math.prod(shape) * {FLOAT: 4, FLOAT16: 2}.get(kind, 1))
            return str(tensor.name)

        return self.once((file, *shape), make)


def _describe(value: Proto, kind: int, shape: Sequence[int | str]) -> None:
    value.type.tensor_type.elem_type = kind
    for size in shape:
        value.type.tensor_type.shape.dim.add(**{"dim_param" if isinstance(size, str) else "dim_value": size})
