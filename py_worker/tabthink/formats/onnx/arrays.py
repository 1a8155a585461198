"""ONNX's shape and layout operators on tiny lists. numpy is not in the browser."""

import math
import operator
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from tabthink.formats.onnx.schema import BOOL, FLOAT, FLOAT16, INT32, INT64


@dataclass(slots=True)
class Array:
    shape: list[int]
    items: list[Any]

    def __post_init__(self) -> None:
        if math.prod(self.shape) != len(self.items):
            raise ValueError("the shape does not fit")


MAX_ITEMS = 1 << 20
# A cast to a float leaves an item as it is, so that a label survives it.
_CASTS: dict[int, Callable[[Any], Any]] = {
    INT32: int,
    INT64: int,
    BOOL: bool,
    FLOAT: lambda x: x,
    FLOAT16: lambda x: x,
}


def _select(x: Array, picks: Sequence[Iterable[int]], order: Sequence[int] | None = None) -> Array:
    """Takes the indices `picks[axis]` along each axis, with the axes in `order`."""
    shape, offsets = [], [0]
    for axis in order or range(len(x.shape)):
        stride = math.prod(x.shape[axis + 1 :])
        steps = [range(x.shape[axis])[index] * stride for index in picks[axis]]
        if len(offsets) * len(steps) > MAX_ITEMS:
            raise ValueError("it is too large")
        shape.append(len(steps))
        offsets = [offset + step for offset in offsets for step in steps]
    return Array(shape, [x.items[offset] for offset in offsets])


def _along(x: Array, axis: int, indices: Iterable[int]) -> Array:
    picks: list[Iterable[int]] = [range(size) for size in x.shape]
    picks[axis] = indices
    return _select(x, picks)


def _expand(x: Array, shape: list[int]) -> Array:
    rank = max(len(shape), len(x.shape))
    have, want = ([1] * (rank - len(sizes)) + sizes for sizes in (x.shape, shape))
    if any(1 not in pair and pair[0] != pair[1] for pair in zip(have, want, strict=True)):
        raise ValueError("the shapes do not broadcast")
    return _select(
        Array(have, x.items), [[0] * w if h == 1 else range(h) for h, w in zip(have, want, strict=True)]
    )


def _each(function: Callable[..., Any]) -> Callable[..., Array]:
    def apply(*arrays: Array) -> Array:
        shape: list[int] = []
        for array in arrays:
            shape = _expand(array, shape).shape
        return Array(shape, list(map(function, *(_expand(array, shape).items for array in arrays))))

    return apply


def _gather(x: Array, indices: Array, axis: int = 0) -> Array:
    axis %= len(x.shape)
    return Array(x.shape[:axis] + indices.shape + x.shape[axis + 1 :], _along(x, axis, indices.items).items)


def _unsqueeze(x: Array, axes: Array) -> Array:
    shape = list(x.shape)
    for axis in sorted(axis % (len(x.shape) + len(axes.items)) for axis in axes.items):
        shape.insert(axis, 1)
    return Array(shape, x.items)


def _squeeze(x: Array, axes: Array) -> Array:
    dropped = {axis % len(x.shape) for axis in axes.items}
    return Array([size for axis, size in enumerate(x.shape) if axis not in dropped], x.items)


def _reshape(x: Array, shape: Array, allowzero: int = 0) -> Array:
    sizes = [x.shape[axis] if size == 0 and not allowzero else size for axis, size in enumerate(shape.items)]
    return Array([len(x.items) // -math.prod(sizes) if size == -1 else size for size in sizes], x.items)


def _concat(*arrays: Array, axis: int) -> Array:
    shape, items = list(arrays[0].shape), []
    shape[axis] = sum(array.shape[axis] for array in arrays)
    for row in range(math.prod(shape[:axis])):
        for array in arrays:
            width = math.prod(array.shape[axis:])
            items += array.items[row * width : (row + 1) * width]
    return Array(shape, items)


def _slice(
    x: Array, starts: Array, ends: Array, axes: Array | None = None, steps: Array | None = None
) -> Array:
    for index, (start, end) in enumerate(zip(starts.items, ends.items, strict=True)):
        axis = axes.items[index] if axes else index
        x = _along(x, axis, range(x.shape[axis])[start : end : steps.items[index] if steps else 1])
    return x


def _sum_last(x: Array, axes: Array, keepdims: int = 1) -> Array:
    if [axis % len(x.shape) for axis in axes.items] != [len(x.shape) - 1]:
        raise ValueError("it sums over another axis than the last")
    sums = [sum(x.items[start : start + x.shape[-1]]) for start in range(0, len(x.items), x.shape[-1])]
    return Array(x.shape[:-1] + [1] * keepdims, sums)


def vector(items: Iterable[Any]) -> Array:
    listed = list(items)
    return Array([len(listed)], listed)


#: Each takes its inputs as Arrays and its attributes as keywords, and raises if either is unexpected.
OPERATORS: dict[str, Callable[..., Array]] = {
    "Add": _each(operator.add),
    "And": _each(operator.and_),
    "Cast": lambda x, to, saturate=1: Array(x.shape, list(map(_CASTS[to], x.items))),
    "Concat": _concat,
    "Constant": lambda value: value,
    "ConstantOfShape": lambda shape, value: _expand(Array([], value.items), shape.items),
    "Equal": _each(operator.eq),
    "Expand": lambda x, shape: _expand(x, shape.items),
    "Gather": _gather,
    "Greater": _each(operator.gt),
    "Identity": lambda x: x,
    "Less": _each(operator.lt),
    "LessOrEqual": _each(operator.le),
    "Mul": _each(operator.mul),
    "Not": _each(operator.not_),
    "Range": lambda *bounds: vector(range(*(bound.items[0] for bound in bounds))[:MAX_ITEMS]),
    "ReduceMax": lambda x, keepdims=1: Array([1] * len(x.shape) * keepdims, [max(x.items)]),
    "ReduceSum": _sum_last,
    "Reshape": _reshape,
    "Shape": lambda x, start=0, end=None: vector(x.shape[start:end]),
    "Slice": _slice,
    "Squeeze": _squeeze,
    "Sub": _each(operator.sub),
    "Tile": lambda x, times: _select(x, [[*range(n)] * k for n, k in zip(x.shape, times.items, strict=True)]),
    "Transpose": lambda x, perm: _select(x, [range(size) for size in x.shape], perm),
    "Unsqueeze": _unsqueeze,
    "Where": _each(lambda condition, a, b: a if condition else b),
}
