"""Chooses the form of each matrix for the browser's CPU.

There, ONNX Runtime multiplies a quantised matrix about 12 times slower than the same one in float32 or in 8 bits
with one scale for each output. Float32 is exact. The 8-bit form rounds activations too, but is a quarter of the size,
and a token's time goes into reading the matrices.
"""

from tabthink.backends.onnx.products import loaded_bytes
from tabthink.decoder.operations import Decoder, Embed, Linear
from tabthink.engine.plan import Into


def choose_forms(decoder: Decoder, memory: int) -> dict[Linear, Into]:
    """A tiny model becomes float32. Of any other, as many matrices become 8-bit as `memory` bytes allow."""
    # Whoever chose float32 weights wants nothing rounded.
    linears = [op for op in decoder.operations if isinstance(op, Linear) and op.matrix.form.type != "F32"]
    spare = memory - sum(loaded_bytes(op.table) for op in decoder.operations if isinstance(op, Embed))
    if decoder.is_tiny and 4 * sum(linear.matrix.count for linear in linears) <= spare:
        return dict.fromkeys(linears, "float32")
    spare -= sum(map(loaded_bytes, decoder.matrices))
    forms: dict[Linear, Into] = {}
    for linear in linears if memory else ():
        if (growth := linear.matrix.count - loaded_bytes(linear.matrix)) <= max(spare, 0):
            forms[linear], spare = "int8", spare - growth
    return forms
