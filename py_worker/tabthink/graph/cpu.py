"""Chooses the form of each matrix for the browser's CPU.

There, ONNX Runtime multiplies a quantised matrix about 12 times slower than the same one in float32 or in 8 bits
with one scale for each output. Float32 is exact. The 8-bit form rounds activations too, but is a quarter of the size,
and a token's time goes into reading the matrices.
"""

import math

from tabthink.graph.operations import Decoder, Linear
from tabthink.graph.products import Into
from tabthink.graph.weights import Matrix

#: Up to so many bytes of float32 are read in a few milliseconds, so rounding would gain nothing.
_EXACT = 64 << 20


def choose_forms(decoder: Decoder, memory: int) -> dict[Linear, Into]:
    """A tiny model becomes float32. Of any other, as many matrices become 8-bit as `memory` bytes allow."""
    linears = [operation for operation in decoder.operations if isinstance(operation, Linear)]
    sizes = {linear: linear.matrix.inputs * linear.matrix.outputs for linear in linears}
    spare = memory - _stored_size(decoder.embedding)
    if 4 * sum(sizes.values()) <= min(spare, _EXACT):
        return dict.fromkeys(linears, "float32")
    spare -= sum(_stored_size(linear.matrix) for linear in linears)
    forms: dict[Linear, Into] = {}
    for linear in linears if memory else ():
        if (growth := sizes[linear] - _stored_size(linear.matrix)) <= max(spare, 0):
            forms[linear], spare = "int8", spare - growth
    return forms


def _stored_size(matrix: Matrix) -> int:
    """In bytes, with its floats as float32."""
    values = math.prod(matrix.values.shape)
    return values + 4 * math.prod(matrix.scales.shape) if matrix.scales else 4 * values
