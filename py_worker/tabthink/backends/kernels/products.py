"""Launches that read a matrix: products, and the embedding's look-up."""

import math
from dataclasses import dataclass
from typing import get_args

from tabthink.backends.kernels.launches import (
    SKIPPED_FOR_ONE_ROW,
    UNREAD,
    Finish,
    Launches,
    Unsuited,
    View,
    literals,
    padded,
    require_multiple,
)
from tabthink.backends.kernels.layouts import CHUNK, Product, step_layouts, tile_layouts
from tabthink.decoder.operations import Activation, Embed, Linear, Operation
from tabthink.decoder.weights import BLOCK_TYPES, FLOATS, Matrix, in_parts, stacked
from tabthink.engine.plan import Kernel, Layout

#: Values of SCALES in quantised.wgsl.
_FLOAT32, _FLOAT16, _PAIRS, _TWO_LEVELS = range(4)
#: With fewer weights, a launch that rounds their inputs takes longer than it saves.
LARGE = 8_000_000
#: With inputs of more chunks, that launch pays even for one row.
_LONG_CHUNKS = 512


@dataclass(slots=True)
class Input:
    """What a product reads."""

    view: View
    #: The view is what finish.wgsl leaves of a norm, with this epsilon.
    epsilon: float | None = None
    #: In a chunk: the buffer of its rounded form, once that has been made.
    rounded: str = ""
    #: In a step of so many rows or more, a launch has rounded it in its place.
    rounded_from: float = math.inf


def activation_number(activation: Activation) -> int:
    return get_args(Activation).index(activation)


def in_whole_quads(matrix: Matrix) -> Matrix:
    """With its last row repeated as often as that takes."""
    last = matrix.rows(matrix.outputs - 1, matrix.outputs)
    return stacked([matrix, *[last] * (padded(matrix.outputs) - matrix.outputs)])


def parts(matrix: Matrix, max_buffer: int) -> list[Matrix]:
    form = matrix.form
    row_bytes = matrix.blocks * form.block_size // (1 if form.bits == 8 else 2) if form.bits else 0
    return in_parts(matrix, row_bytes or matrix.inputs * FLOATS[form.type], max_buffer)


def embed(launches: Launches, operation: Embed, finish: Finish) -> None:
    first = 0
    for part in parts(in_whole_quads(operation.table), launches.max_buffer):
        reader, constants, buffers = _reader(launches, part, strided=False)
        constants |= literals(FIRST=first, SCALE=float(operation.scale))
        layout = Layout(1, math.ceil(part.inputs / CHUNK / 4))
        kernel = Kernel("embedding", ["rows", reader, "embed"], "embed", constants, [layout])
        launches.add(kernel, buffers | {"tokens": "picked" if launches.is_step else "tokens"}, finish)
        first += part.outputs


def multiply(
    launches: Launches,
    title: str,
    source: Input,
    matrix: Matrix,
    finish: Finish,
    *,
    first: int = 0,
    pair_activation: Activation | None = None,
) -> None:
    """The results are the values of the output from `first` on.

    With `pair_activation`, the matrix is a gate's with its value's stacked under it.
    """
    paired = pair_activation is not None
    for part in parts(matrix, launches.max_buffer):
        reader, constants, buffers = _reader(launches, part, strided=launches.is_step)
        product, tiny = Product(part.form, part.inputs, part.outputs, paired), launches.is_tiny
        constants |= literals(
            OUTPUTS=part.outputs // (1 + paired),
            FIRST=first // 4,
            PAIRED=paired,
            PAIR_ACTIVATION=activation_number(pair_activation or "identity"),
        )
        buffers["source"] = source.view.buffer
        if launches.is_step:
            constants |= literals(NORMED=source.epsilon is not None, EPSILON=float(source.epsilon or 0))
            packed = launches.kind == "rounded step" and part.form.bits > 0
            sources = ["matrix"]
            layouts = step_layouts(product, packed=packed, rounded_from=source.rounded_from, tiny=tiny)
        elif launches.kind == "rounded chunk" and part.form.bits:
            buffers["source"] = source.rounded = source.rounded or _round(launches, source.view)
            sources, layouts = (
                ["tile", "packed", "tile_packed"],
                tile_layouts(product, packed=True, tiny=tiny),
            )
        else:
            constants |= literals(SOURCE=source.view)
            sources, layouts = ["tile", "tile_float"], tile_layouts(product, packed=False, tiny=tiny)
        launches.add(Kernel(title, [reader, *sources], "multiply", constants, layouts), buffers, finish)
        first += part.outputs


def input_of(launches: Launches, view: View, readers: list[Operation], epsilon: float | None) -> Input:
    """If only large products read the view, a step first rounds it for them, in its place."""
    matrices = [each.matrix for each in readers if isinstance(each, Linear) and each.matrix.form.bits]
    is_large = sum(matrix.count for matrix in matrices) >= LARGE
    if launches.kind != "rounded step" or len(matrices) < len(readers) or not is_large:
        return Input(view, epsilon)
    chunks = matrices[0].inputs // CHUNK
    constants = literals(CHUNKS=chunks, ROW_QUADS=view.stride // 4)
    fewest_rows = 1 if chunks > _LONG_CHUNKS else 2
    layouts = [*[SKIPPED_FOR_ONE_ROW] * (fewest_rows - 1), Layout(1, math.ceil(chunks / 32))]
    kernel = Kernel("rounding", ["packed", "round_in_place"], "round_in_place", constants, layouts)
    launches.add(kernel, {"source": view.buffer})
    return Input(view, epsilon, rounded_from=fewest_rows)


def _round(launches: Launches, source: View) -> str:
    chunks = source.width // CHUNK
    # A chunk becomes 12 words.
    output = launches.view(12 * chunks).buffer
    layout = Layout(32, math.ceil(chunks / 4))
    kernel = Kernel("rounding", ["round"], "round_to_bytes", literals(SOURCE=source, CHUNKS=chunks), [layout])
    launches.add(kernel, {"source": source.buffer, "output": output})
    return output


def _reader(
    launches: Launches, matrix: Matrix, *, strided: bool
) -> tuple[str, dict[str, str], dict[str, str]]:
    """The file that reads the matrix, with its constants and its buffers."""
    require_multiple(matrix.inputs, CHUNK, "the count of a matrix's inputs")
    data, form = launches.data, matrix.form
    constants = literals(INPUTS=matrix.inputs, MATRIX_OUTPUTS=matrix.outputs)
    if not form.bits:
        constants |= literals(FLOAT_BITS=8 * FLOATS[form.type], BRAIN=form.type == "BF16", STRIDED=strided)
        return "dense", constants, {"values": data.key(matrix.values)}
    if block := BLOCK_TYPES.get(form.type):
        name = data.converted(matrix, "planes")
        buffers = {"values": name, "scales": f"{name}.scales", "extra": f"{name}.extra"}
        scales = _TWO_LEVELS if block.weights > CHUNK else _PAIRS if block.has_minimum else _FLOAT16
    elif form.bits in (4, 8) and form.block_size >= 16:
        buffers = {"values": data.key(matrix.values), "scales": data.key(matrix.scales)}
        buffers["extra"] = data.key(matrix.zero_points) or UNREAD
        scales = _FLOAT16 if form.scale_type == "F16" else _FLOAT32
    else:
        raise Unsuited(f"a matrix has {form.bits} bits in blocks of {form.block_size}")
    blocks = matrix.outputs * matrix.blocks
    words = {_FLOAT16: blocks // 2, _TWO_LEVELS: 5 * matrix.count // 256}.get(scales, blocks)
    constants |= literals(
        BITS=form.bits, BLOCK=form.block_size, ZERO_POINTS=form.zero_points, SCALES=scales, SCALE_WORDS=words
    )
    # A layout may set this.
    return "quantised", constants | literals(RAISED=False), buffers
