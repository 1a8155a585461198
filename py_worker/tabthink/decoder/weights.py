"""Weights as places in the downloaded files. Nothing here reads them."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from tabthink.engine.plan import Form, Span

#: The bytes of each type of float.
FLOATS = {"F32": 4, "F16": 2, "BF16": 2}


@dataclass(slots=True, frozen=True)
class BlockType:
    """One of GGUF's quantised types. A row is a whole number of records, each of `weights` weights in `size` bytes."""

    weights: int
    size: int
    bits: int
    #: How many weights share a scale.
    block_size: int = 32
    #: A weight is scale * q - minimum, with q from 0 up. In other types, it is scale * q, with q on both sides of 0.
    has_minimum: bool = False


BLOCK_TYPES = {
    "Q4_0": BlockType(32, 18, 4),
    "Q4_1": BlockType(32, 20, 4, has_minimum=True),
    "Q5_0": BlockType(32, 22, 5),
    "Q5_1": BlockType(32, 24, 5, has_minimum=True),
    "Q8_0": BlockType(32, 34, 8),
    "Q4_K": BlockType(256, 144, 4, has_minimum=True),
    "Q5_K": BlockType(256, 176, 5, has_minimum=True),
    "Q6_K": BlockType(256, 210, 6, block_size=16),
}


def stored_bytes(type: str, count: int) -> int:
    """The size of so many weights of a float type or a block type."""
    if block := BLOCK_TYPES.get(type):
        return count // block.weights * block.size
    return count * FLOATS[type]


def form_of(type: str) -> Form:
    block = BLOCK_TYPES.get(type)
    return Form(type, block.bits, block.block_size) if block else Form(type)


@dataclass(slots=True)
class Weight:
    #: A key of FLOATS or of BLOCK_TYPES, or U8 for bytes.
    type: str
    shape: tuple[int, ...]
    #: Each holds whole rows.
    spans: list[Span]

    @property
    def length(self) -> int:
        return sum(span.length for span in self.spans)

    def rows(self, start: int, stop: int) -> "Weight":
        """A slice along the first axis."""
        stop, width = min(stop, self.shape[0]), self.length // self.shape[0]
        parts, first = [], 0
        for span in self.spans:
            count = span.length // width
            skipped, end = max(start - first, 0), min(stop - first, count)
            # In a transposed span, the next row starts at the next element.
            step = span.element if span.runs else width
            if skipped < end:
                parts.append(
                    replace(span, offset=span.offset + skipped * step, length=(end - skipped) * width)
                )
            first += count
        return Weight(self.type, (stop - start, *self.shape[1:]), parts)

    def transposed(self) -> "Weight":
        """Of a whole matrix."""
        (rows, columns), (span,) = self.shape, self.spans
        if span.runs:
            return Weight(self.type, (columns, rows), [replace(span, runs=0, stride=0, element=0)])
        stride = span.length // rows
        return Weight(
            self.type, (columns, rows), [replace(span, runs=rows, stride=stride, element=stride // columns)]
        )

    def widened(self, plus: float = 0) -> "Weight":
        """As float32, with `plus` added to each value. Bytes and blocks stay as they are."""
        spans = [replace(span, plus=plus) if plus else span for span in self.spans]
        match self.type:
            case "F16":
                return Weight("F32", self.shape, [replace(span, widen="F16") for span in spans])
            case "BF16":
                return Weight("F32", self.shape, [replace(span, widen="BF16") for span in spans])
        return replace(self, spans=spans)


def zeros(count: int) -> Weight:
    return Weight("F32", (count,), [Span("", 0, 4 * count)])


def joined(spans: Iterable[Span]) -> list[Span]:
    """With neighbours in a file made one."""
    result: list[Span] = []
    for span in spans:
        last = result[-1] if result else None
        if last and span == replace(
            last, offset=last.offset + last.length // (last.runs or 1), length=span.length
        ):
            result[-1] = replace(last, length=last.length + span.length)
        else:
            result.append(span)
    return result


def concatenated(weights: Sequence[Weight]) -> Weight:
    """Weights of one type, joined along the first axis."""
    shape = (sum(weight.shape[0] for weight in weights), *weights[0].shape[1:])
    return Weight(weights[0].type, shape, joined(span for weight in weights for span in weight.spans))


@dataclass(slots=True)
class Matrix:
    """[outputs, inputs]. Each of its tensors has a row for each output."""

    inputs: int
    values: Weight
    form: Form
    #: Only the form `nbits` keeps these two apart from its values.
    scales: Weight | None = None
    zero_points: Weight | None = None
    #: Float32.
    bias: Weight | None = None
    #: Whether ONNX Runtime may round the activations to 8 bits, which an ONNX file decides for itself.
    may_round: bool = True

    @property
    def outputs(self) -> int:
        return self.values.shape[0]

    @property
    def count(self) -> int:
        return self.inputs * self.outputs

    @property
    def blocks(self) -> int:
        """The scales of one row."""
        return math.ceil(self.inputs / self.form.block_size)

    def rows(self, start: int, stop: int) -> "Matrix":
        scales, zero_points, bias = (
            weight and weight.rows(start, stop) for weight in (self.scales, self.zero_points, self.bias)
        )
        values = self.values.rows(start, stop)
        return replace(self, values=values, scales=scales, zero_points=zero_points, bias=bias)


def stacked(matrices: Sequence[Matrix]) -> Matrix:
    """Matrices of one form as one, whose outputs are theirs in order."""
    scales = [matrix.scales for matrix in matrices if matrix.scales]
    zero_points = [matrix.zero_points for matrix in matrices if matrix.zero_points]
    return replace(
        matrices[0],
        values=concatenated([matrix.values for matrix in matrices]),
        scales=concatenated(scales) if scales else None,
        zero_points=concatenated(zero_points) if zero_points else None,
        bias=stacked_bias(matrices),
    )


def stacked_bias(matrices: Sequence[Matrix]) -> Weight | None:
    if not any(matrix.bias for matrix in matrices):
        return None
    return concatenated([matrix.bias or zeros(matrix.outputs) for matrix in matrices])


def in_parts(matrix: Matrix, row_bytes: int, most_bytes: int) -> list[Matrix]:
    """The matrix, cut by rows for a device that cannot hold it in one buffer."""
    count = max(4, most_bytes // row_bytes // 4 * 4)
    return [matrix.rows(first, first + count) for first in range(0, matrix.outputs, count)]
