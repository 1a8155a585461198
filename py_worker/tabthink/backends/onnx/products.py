"""The fast graph's nodes that read a matrix: products, and the embedding's look-up."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from tabthink.backends.onnx.builder import Builder
from tabthink.decoder.weights import BLOCK_TYPES, Matrix
from tabthink.engine.plan import Into
from tabthink.formats.onnx.schema import FLOAT, INT8, INT32, UINT8

_MOST_MIXED = 64
#: A value of MatMulNBits's `accuracy_level`.
_INT8_ACTIVATIONS = 4


def _bits(matrix: Matrix) -> int:
    """ONNX Runtime has no 5 or 6 bits, so GGUF's are held in 8."""
    return 8 if matrix.form.type in BLOCK_TYPES and matrix.form.bits > 4 else matrix.form.bits


def row_bytes(matrix: Matrix) -> int:
    """Of the matrix's largest tensor, once it is loaded."""
    return (
        matrix.blocks * matrix.form.block_size * _bits(matrix) // 8 if matrix.form.bits else 4 * matrix.inputs
    )


def loaded_bytes(matrix: Matrix) -> int:
    return matrix.outputs * (row_bytes(matrix) + (4 * matrix.blocks if matrix.form.bits else 0))


@dataclass(slots=True)
class _Blocks:
    """A quantised matrix's tensors in the graph; "" for those that it lacks."""

    values: str
    scales: str
    zero_points: str = ""
    offsets: str = ""


def _blocks(build: Builder, matrix: Matrix, *row_shape: int) -> _Blocks:
    """Each row of the values has `row_shape`, since ONNX Runtime's two operators differ in that."""
    shape, by_block = (matrix.outputs, *row_shape), (matrix.outputs, matrix.blocks)
    if (block_type := BLOCK_TYPES.get(matrix.form.type)) is None:
        return _Blocks(
            *map(build.weight, (replace(matrix.values, shape=shape), matrix.scales, matrix.zero_points))
        )
    name = build.data.converted(matrix, "nbits")
    offsets = build.external(f"{name}.offsets", FLOAT, by_block) if block_type.has_minimum else ""
    return _Blocks(
        build.external(name, UINT8, shape), build.external(f"{name}.scales", FLOAT, by_block), "", offsets
    )


def multiply(build: Builder, source: str, matrix: Matrix, into: Into | None, *, rounds: bool) -> str:
    """[batch, tokens, inputs] times the matrix, plus its bias. With `rounds`, the activations go to 8 bits."""
    if into == "float32":
        floats = build.external(build.data.converted(matrix, into), FLOAT, [matrix.outputs, matrix.inputs])
        product = build.node("FusedMatMul", [source, floats], transB=1)
    elif into == "int8":
        product = _in_8_bits(build, source, matrix)
    elif matrix.form.bits:
        product = _by_blocks(build, source, matrix, rounds=rounds)
    else:
        # As the first factor, the matrix is neither transposed nor repacked, so a tied one is held once.
        columns = build.node("Transpose", [source], perm=[0, 2, 1])
        product = build.node("MatMul", [build.weight(matrix.values), columns])
        product = build.node("Transpose", [product], perm=[0, 2, 1])
    return build.node("Add", [product, build.weight(matrix.bias)]) if matrix.bias else product


def _by_blocks(build: Builder, source: str, matrix: Matrix, *, rounds: bool) -> str:
    size, bits = matrix.form.block_size, _bits(matrix)
    blocks = _blocks(build, matrix, matrix.blocks, size * bits // 8)
    product = build.node(
        "MatMulNBits",
        [source, blocks.values, blocks.scales, blocks.zero_points],
        K=matrix.inputs,
        N=matrix.outputs,
        bits=bits,
        block_size=size,
        accuracy_level=_INT8_ACTIVATIONS if rounds else 0,
    )
    if not blocks.offsets:
        return product
    # An offset is the same for a whole block, so it meets only the sum of that block's inputs.
    sums = build.once(
        ("sums", source),
        lambda: build.node(
            "ReduceSum", [build.reshape(source, 0, 0, -1, size), build.numbers(3)], keepdims=0
        ),
    )
    return build.node("Add", [product, build.node("FusedMatMul", [sums, blocks.offsets], transB=1)])


def _in_8_bits(build: Builder, source: str, matrix: Matrix) -> str:
    """Each token is rounded on a scale of its own, so its result does not depend on the others in the pass."""
    run = math.gcd(matrix.inputs, _MOST_MIXED)
    name, step, zero = (
        build.data.converted(matrix, "int8", run),
        build.scalar(1 / 127),
        build.scalar(128, UINT8),
    )
    mixed = build.once(("mixed", source), lambda: _mixed(build, source, matrix.inputs, run))
    largest = build.once(("largest", source), lambda: _largest(build, mixed))
    rounded = build.once(
        ("rounded", source),
        lambda: build.node("QuantizeLinear", [build.node("Div", [mixed, largest]), step, zero]),
    )
    values = build.external(name, INT8, [matrix.inputs, matrix.outputs])
    scales = build.external(f"{name}.scales", FLOAT, [matrix.outputs])
    return build.node(
        "Mul", [build.node("MatMulIntegerToFloat", [rounded, values, step, scales, zero]), largest]
    )


def _largest(build: Builder, source: str) -> str:
    largest = build.node("ReduceMax", [build.node("Abs", [source]), build.numbers(-1)])
    return build.node("Add", [largest, build.scalar(1e-20)])


def _mixed(build: Builder, source: str, width: int, size: int) -> str:
    """Spreads each value over its run of `size`, so that a few large ones do not cost the others their precision.

    The matrix is mixed likewise as it loads, and the two cancel in the product.
    """
    signs = ((-1) ** (row & column).bit_count() for row in range(size) for column in range(size))
    hadamard = build.once(
        ("hadamard", size), lambda: build.constant([size, size], (sign / size for sign in signs))
    )
    return build.reshape(build.node("MatMul", [build.reshape(source, 0, -1, size), hadamard]), 0, -1, width)


def look_up(build: Builder, tables: Sequence[Matrix], ids: str, *, widen: bool) -> str:
    """The rows `ids` of a table that is given in parts. Without `widen`, a table of float16 is held as that."""
    table, *rest = tables
    if not rest:
        return _gather(build, table, ids, widen=widen)
    size, zero = (build.numbers(value, kind=INT32) for value in (table.outputs, 0))
    here = build.node("Less", [ids, size])
    first = _gather(build, table, build.node("Where", [here, ids, zero]), widen=widen)
    later = look_up(
        build, rest, build.node("Where", [here, zero, build.node("Sub", [ids, size])]), widen=widen
    )
    column = build.node("Unsqueeze", [ids, build.numbers(2)])
    return build.node("Where", [build.node("Less", [column, size]), first, later])


def _gather(build: Builder, table: Matrix, ids: str, *, widen: bool) -> str:
    if table.form.type == "F16" and not widen:
        return build.node(
            "Cast", [build.node("Gather", [build.weight(table.values, widen=False), ids])], to=FLOAT
        )
    if not table.form.bits:
        return build.node("Gather", [build.weight(table.values), ids])
    blocks, size = _blocks(build, table, row_bytes(table)), table.form.block_size
    rows = build.node(
        "GatherBlockQuantized",
        [blocks.values, ids, blocks.scales, blocks.zero_points],
        bits=_bits(table),
        block_size=size,
        gather_axis=0,
        quantize_axis=1,
    )
    if blocks.offsets:
        offsets = build.reshape(build.node("Gather", [blocks.offsets, ids]), 0, 0, -1, 1)
        rows = build.reshape(build.node("Add", [build.reshape(rows, 0, 0, -1, size), offsets]), 0, 0, -1)
    return build.slice(rows, 2, 0, table.inputs) if table.inputs % size else rows
