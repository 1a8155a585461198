"""Weights as places in the downloaded files. Nothing here reads them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from tabthink.engine.plan import Span


@dataclass(slots=True)
class Weight:
    type: int
    shape: tuple[int, ...]
    span: Span

    def rows(self, start: int, stop: int) -> "Weight":
        """A slice along the first axis."""
        span, stop = self.span, min(stop, self.shape[0])
        width = span.length // self.shape[0]
        # In a transposed span, the next row starts at the next element.
        step = width // span.runs if span.runs else width
        part = replace(span, offset=span.offset + start * step, length=(stop - start) * width)
        return Weight(self.type, (stop - start, *self.shape[1:]), part)

    def transposed(self) -> "Weight":
        """Of a whole matrix."""
        rows, columns = self.shape
        if self.span.runs:
            return Weight(self.type, (columns, rows), replace(self.span, runs=0, stride=0, element=0))
        stride = self.span.length // rows
        span = replace(self.span, runs=rows, stride=stride, element=stride // columns)
        return Weight(self.type, (columns, rows), span)


@dataclass(slots=True, frozen=True)
class Form:
    """How a matrix is stored. With `bits` of 0 it is not quantised."""

    bits: int = 0
    block_size: int = 0
    zero_points: bool = False


@dataclass(slots=True)
class Matrix:
    """[outputs, inputs]. Each of its tensors has a row for each output."""

    inputs: int
    values: Weight
    form: Form = Form()
    scales: Weight | None = None
    zero_points: Weight | None = None
    bias: Weight | None = None
    #: MatMulNBits's: how far the runtime may round the other factor.
    accuracy_level: int = 0

    @property
    def outputs(self) -> int:
        return self.values.shape[0]

    @property
    def precision(self) -> int:
        return (self.scales or self.values).type

    def rows(self, start: int, stop: int) -> "Matrix":
        scales, zero_points, bias = (
            weight and weight.rows(start, stop) for weight in (self.scales, self.zero_points, self.bias)
        )
        values = self.values.rows(start, stop)
        return replace(self, values=values, scales=scales, zero_points=zero_points, bias=bias)


def stackable(matrices: Sequence[Matrix]) -> bool:
    """Whether the matrices are of one form, so that they can be multiplied as one."""
    return len({(m.form, m.precision, m.bias and m.bias.type) for m in matrices}) == 1


@dataclass(slots=True)
class Scaling:
    """What a norm multiplies by, and what it adds to the mean square."""

    weight: Weight
    epsilon: float


@dataclass(slots=True)
class Rotary:
    cos: Weight
    sin: Weight
    interleaved: int
