"""The fast graph's nodes that read a matrix: products, and the embedding's look-up."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from tabthink.engine.plan import Conversion
from tabthink.graph.builder import Builder
from tabthink.graph.schema import FLOAT, FLOAT16, INT8, INT32
from tabthink.graph.weights import Matrix

#: What a matrix is converted into as it loads, if anything.
Into = Literal["float32", "int8"] | None
_MOST_MIXED = 64


def parts(matrix: Matrix, precision: int, max_buffer: int | None) -> list[Matrix]:
    """The matrix, cut by rows for a device that cannot hold it whole. A tied head is cut as its embedding is."""
    row = math.prod(matrix.values.shape[1:]) * (1 if matrix.form.bits else 2 if precision == FLOAT16 else 4)
    count = max_buffer // row // 4 * 4 if max_buffer else matrix.outputs
    return [matrix.rows(first, first + count) for first in range(0, matrix.outputs, count)]


def multiply(build: Builder, source: str, matrices: Sequence[Matrix], into: Into = None) -> str:
    """[batch, tokens, inputs] times matrices of one form, stacked, plus their bias."""
    first, outputs = matrices[0], sum(matrix.outputs for matrix in matrices)
    tensors = list(zip(*((m.values, m.scales, m.zero_points) for m in matrices), strict=True))
    bias = build.weight(*(matrix.bias for matrix in matrices))
    if into:
        name, form = f"m{len(build.conversions)}", first.form
        values, scales, zeros = (build.stored(*weights, reader=name) for weights in tensors)
        mixed = math.gcd(first.inputs, _MOST_MIXED) if into == "int8" else 1
        sizes = first.inputs, outputs, form.bits, form.block_size
        conversion = Conversion(name, into, *sizes, values, scales, zeros, mixed)
        build.conversions.append(conversion)
        product = _converted(build, source, conversion)
    elif first.form.bits:
        return build.node(
            "MatMulNBits",
            [source, *(build.weight(*weights) for weights in tensors), "", bias],
            K=first.inputs,
            N=outputs,
            bits=first.form.bits,
            block_size=first.form.block_size,
            # In float32 the trial holds our kernels to the runtime's logits more closely than rounding allows.
            accuracy_level=0 if build.fed and build.precision == FLOAT else first.accuracy_level,
        )
    else:
        # As the first factor, the matrix is neither transposed nor repacked, so a tied one is held once.
        columns = build.node("Transpose", [source], perm=[0, 2, 1])
        product = build.node("MatMul", [build.weight(*tensors[0]), columns])
        product = build.node("Transpose", [product], perm=[0, 2, 1])
    return build.node("Add", [product, bias]) if bias else product


def _converted(build: Builder, source: str, conversion: Conversion) -> str:
    name, inputs, outputs = conversion.name, conversion.inputs, conversion.outputs
    if conversion.into == "float32":
        return build.node("FusedMatMul", [source, build.external(name, FLOAT, [outputs, inputs])], transB=1)
    source = _mixed(build, source, inputs, conversion.mixed)
    # The runtime rounds all tokens of a pass on one scale. So each is first divided by its own largest value.
    largest = build.node("ReduceMax", [build.node("Abs", [source]), build.numbers(-1)])
    largest = build.node("Add", [largest, build.numbers(1e-20, kind=FLOAT)])
    matrix = [
        build.external(name, INT8, [inputs, outputs]),
        build.external(f"{name}.scales", FLOAT, [outputs]),
    ]
    product = build.node("DynamicQuantizeMatMul", [build.node("Div", [source, largest]), *matrix])
    return build.node("Mul", [product, largest])


def _mixed(build: Builder, source: str, width: int, size: int) -> str:
    """Spreads each value over its run of `size`, so that a few large ones do not cost the others their precision.

    The matrix is mixed likewise as it loads, and the two cancel in the product.
    """
    signs = ((-1) ** (row & column).bit_count() for row in range(size) for column in range(size))
    hadamard = build.shared(f"hadamard{size}", [size, size], (sign / size for sign in signs))
    runs = build.node("Reshape", [source, build.numbers(0, -1, size)])
    return build.node("Reshape", [build.node("MatMul", [runs, hadamard]), build.numbers(0, -1, width)])


def look_up(build: Builder, tables: Sequence[Matrix], ids: str) -> str:
    """The rows `ids` of a table that is given in parts."""
    table, *rest = tables
    if not rest:
        return _gather(build, table, ids)
    size, zero = (build.numbers(value, kind=INT32) for value in (table.outputs, 0))
    here = build.node("Less", [ids, size])
    first = _gather(build, table, build.node("Where", [here, ids, zero]))
    later = look_up(build, rest, build.node("Where", [here, zero, build.node("Sub", [ids, size])]))
    column = build.node("Unsqueeze", [ids, build.numbers(2)])
    return build.node("Where", [build.node("Less", [column, size]), first, later])


def _gather(build: Builder, table: Matrix, ids: str) -> str:
    form, values = table.form, table.values
    if not form.bits:
        return build.node("Gather", [build.weight(values), ids])
    flat = build.weight(replace(values, shape=(table.outputs, math.prod(values.shape[1:]))))
    rows = build.node(
        "GatherBlockQuantized",
        [flat, ids, build.weight(table.scales), build.weight(table.zero_points)],
        bits=form.bits,
        block_size=form.block_size,
        gather_axis=0,
        quantize_axis=1,
    )
    if table.inputs % form.block_size:
        return build.node("Slice", [rows, *map(build.numbers, (0, table.inputs, 2))])
    return rows
