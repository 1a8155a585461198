"""Chooses the form of each matrix for the browser's CPU.

There, ONNX Runtime multiplies a quantised matrix about 12 times slower than the same one in float32 or in 8 bits
with one scale for each output. Float32 is exact. The 8-bit form is a quarter of its size, and rounds activations too.
"""

import math

from tabthink.graph.operations import Decoder, Gated, Linear
from tabthink.graph.products import Into
from tabthink.graph.weights import Matrix


def choose_forms(decoder: Decoder, memory: int) -> dict[Linear, Into]:
    """As many matrices as `memory` bytes allow become 8-bit, and then as many of those as it allows float32."""
    linears = [operation for operation in decoder.operations if isinstance(operation, Linear)]
    # Rounding hurts most after the gate, whose output has a few very large values.
    linears.sort(key=lambda linear: not isinstance(linear.source, Gated))
    forms: dict[Linear, Into] = {}
    sizes = {linear: _stored_size(linear.matrix) for linear in linears}
    spare = memory - _stored_size(decoder.embedding) - sum(sizes.values())
    ladder: list[tuple[Into, int]] = [("int8", 1), ("float32", 4)] if memory else []
    for into, width in ladder:
        for linear in linears:
            size = linear.matrix.inputs * linear.matrix.outputs * width
            if (growth := size - sizes[linear]) <= max(spare, 0):
                forms[linear], sizes[linear], spare = into, size, spare - growth
    return forms


def _stored_size(matrix: Matrix) -> int:
    """In bytes, with its floats as float32."""
    values = math.prod(matrix.values.shape)
    return values + 4 * math.prod(matrix.scales.shape) if matrix.scales else 4 * values
