"""Walks a graph backwards, from a value to the node that makes it."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from graphlib import TopologicalSorter
from typing import Any

from tabthink.decoder.weights import Weight
from tabthink.formats.onnx.scan import Outline
from tabthink.formats.onnx.schema import FLOAT, FLOAT16, INT4, UINT4, UINT8, Proto, attributes, numbers

STANDARD_DOMAINS = ("", "ai.onnx", "com.microsoft")
_TYPES = {FLOAT: "F32", FLOAT16: "F16", UINT8: "U8", INT4: "I4", UINT4: "U4"}


class NotUnderstood(Exception):
    """The graph does something that the fast graph would not. The text says what."""


@dataclass(slots=True)
class Columns:
    """Part of a value's last axis, which must be `width` long."""

    value: str
    start: int
    stop: int
    width: int


def label(node: Proto) -> str:
    return f"the {node.op_type} node `{node.name or node.output[0]}`"


def expect(condition: object, node: Proto, problem: str) -> None:
    if not condition:
        raise NotUnderstood(f"{label(node)} {problem}")


def settings(node: Proto, *, free: Collection[str] = (), **fixed: object) -> dict[str, Any]:
    """The node's attributes. Each must be `free`, or have the value that `fixed` gives it."""
    found = attributes(node)
    for name, value in found.items():
        expect(name in free or (name in fixed and fixed[name] == value), node, f"has an unsupported `{name}`")
    return found


def operands(node: Proto, count: int) -> list[str]:
    """The first `count` inputs, "" for those absent. There must be no others."""
    expect(not any(node.input[count:]), node, "has an unsupported input")
    return [*node.input, *[""] * count][:count]


class Flow:
    def __init__(self, outline: Outline) -> None:
        graph = outline.model.graph
        self.makers: dict[str, Proto] = {name: node for node in graph.node for name in node.output if name}
        self.tensors: dict[str, Proto] = {tensor.name: tensor for tensor in graph.initializer}
        self.spans = outline.weights

    @cached_property
    def order(self) -> dict[str, int]:
        """A value comes after all that it depends on, which not every file's list of nodes ensures."""
        sorter = TopologicalSorter({name: node.input for name, node in self.makers.items()})
        return {name: index for index, name in enumerate(sorter.static_order())}

    def origin(self, value: str) -> str:
        """The value before any change of precision."""
        while (node := self.makers.get(value)) is not None and node.domain in STANDARD_DOMAINS:
            recast = node.op_type == "Cast" and attributes(node)["to"] in (FLOAT, FLOAT16)
            if not recast and node.op_type != "Identity":
                break
            value = node.input[0]
        return value

    def kind(self, value: str) -> str:
        """The operator that makes the value, or "" if none does."""
        node = self.makers.get(self.origin(value))
        return str(node.op_type) if node is not None else ""

    def maker(self, value: str, *kinds: str, output: int = 0) -> Proto:
        """The node that makes the value, which must be of one of `kinds`."""
        value, wanted = self.origin(value), " or ".join(kinds)
        if (node := self.makers.get(value)) is None:
            raise NotUnderstood(f"`{value}` does not come from {wanted}")
        expect(
            node.op_type in kinds and node.domain in STANDARD_DOMAINS, node, f"stands where {wanted} should"
        )
        expect(list(node.output).index(value) == output, node, "is read at an unexpected output")
        return node

    def is_weight(self, value: str) -> bool:
        return self.origin(value) in self.spans

    def weight(self, value: str) -> Weight:
        name = self.origin(value)
        if name in self.makers:
            raise NotUnderstood(f"{label(self.makers[name])} stands where a weight should")
        if name not in self.spans:
            raise NotUnderstood(f"`{name}` is not a stored weight")
        tensor = self.tensors[name]
        return Weight(_TYPES.get(tensor.data_type, "other"), tuple(tensor.dims), [self.spans[name]])

    def floats(self, value: str) -> Weight:
        """A weight, as float32."""
        if (weight := self.weight(value).widened()).type != "F32":
            raise NotUnderstood(f"`{value}` does not hold floats")
        return weight

    def constant(self, value: str) -> list[Any]:
        """The elements of a small tensor that the graph itself holds."""
        if (name := self.origin(value)) in self.tensors and name not in self.spans:
            return numbers(self.tensors[name])
        return numbers(attributes(self.maker(name, "Constant"))["value"])
