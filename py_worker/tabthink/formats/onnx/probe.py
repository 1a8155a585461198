"""Checks the glue around attention by running it on a few tokens.

Exporters spell the causal mask, the positions and the sharing of key heads in many ways. Running them
shows what they compute, whatever the spelling. Keys and values are labels, so any arithmetic on them fails.
"""

from typing import Any

from tabthink.formats.onnx.arrays import OPERATORS, Array
from tabthink.formats.onnx.flow import STANDARD_DOMAINS, Flow, NotUnderstood, expect, label
from tabthink.formats.onnx.schema import Proto, attributes, numbers
from tabthink.formats.onnx.signature import Signature

#: A length that reaches these could set a window which a few tokens would never show.
_MEASURING = ("Add", "Sub", "Greater", "Less", "LessOrEqual", "Range", "Slice")
_MASKED = -1e4


class Probe:
    """A step of `new` tokens after `past` cached ones."""

    def __init__(self, flow: Flow, kv_heads: int, head_size: int, *, past: int, new: int) -> None:
        self._flow, self._past, self._new, self.total = flow, past, new, past + new
        self._heads, self._size = range(kv_heads), range(head_size)
        self._cached = self._cache(range(past))
        self._present = self._cache(range(self.total))
        self._fresh = Array([1, new, kv_heads * head_size], self._rows(range(past, self.total), 1))
        self._values = {
            "input_ids": Array([1, new], [f"token {index}" for index in range(new)]),
            "attention_mask": Array([1, self.total], [1] * self.total),
            "position_ids": Array([1, new], list(range(past, self.total))),
        }
        # Layers repeat the same glue, so each distinct computation runs once.
        self._results: dict[tuple[object, ...], Array] = {}
        self._shared: dict[int, Array] = {}

    def _cache(self, positions: range) -> Array:
        items = [(head, at, index) for head in self._heads for at in positions for index in self._size]
        return Array([1, len(self._heads), len(positions), len(self._size)], items)

    def _rows(self, positions: range, group: int) -> list[tuple[int, int, int]]:
        return [
            (head, at, i)
            for at in positions
            for head in self._heads
            for _ in range(group)
            for i in self._size
        ]

    def is_causal_mask(self, value: str, heads: int) -> bool:
        mask = self.evaluate(value)
        if mask.shape not in ([1, 1, self._new, self.total], [1, heads, self._new, self.total]):
            return False
        seen = [key <= query for query in range(self._past, self.total) for key in range(self.total)]
        pairs = zip(mask.items, seen * mask.shape[1], strict=True)
        return all(bias == 0 if visible else bias <= _MASKED for bias, visible in pairs)

    def is_positions(self, value: str) -> bool:
        return self.evaluate(value) == self._values["position_ids"]

    def extends_cache(self, present: str, fresh: str, shared: str, group: int) -> bool:
        """Whether `present` is the past and then `fresh`, and `shared` repeats each of its heads `group` times."""
        self._values[fresh] = self._fresh
        if group not in self._shared:
            width = len(self._heads) * group * len(self._size)
            self._shared[group] = Array([1, self.total, width], self._rows(range(self.total), group))
        return self.evaluate(present) == self._present and self.evaluate(shared) == self._shared[group]

    def evaluate(self, value: str) -> Array:
        if value not in self._values:
            if value.startswith("past_key_values."):
                self._values[value] = self._cached
            elif value in self._flow.tensors and value not in self._flow.spans:
                self._values[value] = self._constant(self._flow.tensors[value])
            elif value in self._flow.makers:
                self._values[value] = self._run(self._flow.makers[value])
            else:
                raise NotUnderstood(f"attention depends on `{value}`")
        return self._values[value]

    def _constant(self, tensor: Proto) -> Array:
        array = Array(list(tensor.dims), numbers(tensor))
        return self._results.setdefault((repr(array),), array)

    def _run(self, node: Proto) -> Array:
        expect(
            node.op_type in OPERATORS and node.domain in STANDARD_DOMAINS,
            node,
            "is not part of plain attention",
        )
        inputs = [self.evaluate(name) if name else None for name in node.input]
        options: dict[str, Any] = attributes(node)
        if "value" in options:
            options["value"] = self._constant(options["value"])
        key = (node.op_type, repr(options), *map(id, inputs))
        if key not in self._results:
            if node.op_type in _MEASURING:
                items = (item for array in inputs if array for item in array.items if type(item) is int)
                expect(
                    all(not self.total < abs(item) < 2**31 - 1 for item in items), node, "may limit attention"
                )
            try:
                self._results[key] = OPERATORS[node.op_type](*inputs, **options)
            except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
                raise NotUnderstood(f"{label(node)} cannot be followed ({error})") from None
        return self._results[key]


def probes(flow: Flow, signature: Signature) -> list[Probe]:
    """A first chunk and a decode step: the two that every exported graph can run."""
    steps = ((0, 4), (6, 1))
    return [Probe(flow, signature.kv_heads, signature.head_size, past=past, new=new) for past, new in steps]
