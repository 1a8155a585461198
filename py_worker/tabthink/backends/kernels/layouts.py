"""Ways to divide a product among workgroups. The first of each list was the quickest on an H200, or near it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from tabthink.backends.kernels.launches import literals
from tabthink.engine.plan import Form, Layout

#: The inputs that a thread takes at a time.
CHUNK = 32
#: The most workgroups in one direction of a dispatch.
_MOST_WORKGROUPS = 65535
#: A chunk of up to so many tokens takes small tiles.
SHORT_CHUNK = 64
#: How a step multiplies: in floats; by packed products; or by those, with inputs that a launch has rounded.
Way = Literal["float", "packed", "rounded"]


@dataclass(slots=True, frozen=True)
class Product:
    form: Form
    inputs: int
    #: Of the matrix. If it is `paired`, there are half as many results.
    outputs: int
    paired: bool


def step_layouts(product: Product, *, packed: bool, rounded_from: float, tiny: bool) -> list[Layout]:
    """For matrix.wgsl, with 1, 2 or 4 rows to a workgroup: with 8, it was slower.

    With `packed`, the device has packed products. In a step of `rounded_from` rows or more, the inputs come rounded.
    """
    layouts = []
    for rows, most_rows in ((1, 1), (2, 2), (4, 0)):
        # For one row, it pays that each lane rounds its own inputs.
        way: Way = (
            "rounded" if packed and rows >= rounded_from else "packed" if packed and rows == 1 else "float"
        )
        turns, width = _usual_shape(product, rows, way)
        others = [(2 * turns, width), (6 * turns, width), (turns, 2 if width == 4 else 4), (2 * turns, 4)]
        for shape in [(turns, width), *([] if tiny or rows == 2 else others)]:
            if (layout := step_layout(product, rows, most_rows, way, *shape)) not in layouts:
                layouts.append(layout)
    return layouts


def _usual_shape(product: Product, rows: int, way: Way) -> tuple[int, int]:
    """The turns that a lane takes, and the outputs of a team."""
    chunks = product.inputs // CHUNK
    # With a lane for each chunk, an output's loads are all in flight at once. But a large matrix keeps the GPU
    # busy anyway, and there fewer lanes leave less to add up, and more teams share each load of the inputs.
    is_large = product.outputs > 8000 if rows > 2 else product.outputs > 65536 and way != "packed"
    turns = math.ceil(chunks / (16 if is_large else 64 if rows > 2 else 208))
    if way == "rounded":
        return turns, 2 if rows == 1 else 4
    # A wider team does more with each load of the inputs, and with their rounding, but leaves fewer threads.
    widths = (4,) if way == "float" else (4, 8, 16) if product.form.bits == 4 else (4, 8)
    threads, enough = product.outputs * chunks / turns, 50_000 if product.paired else 75_000
    return turns, max((width for width in widths if threads / width >= enough), default=2)


def step_layout(product: Product, rows: int, most_rows: int, way: Way, turns: int, width: int) -> Layout:
    """Each team computes `width` outputs, and each of its lanes takes about `turns` chunks."""
    chunks = product.inputs // CHUNK
    # A workgroup makes whole quads of outputs.
    unit = math.ceil((8 if product.paired else 4) / width)
    fewest_teams = math.ceil(product.outputs / _MOST_WORKGROUPS / width / unit) * unit
    # More lanes would pass the 256 threads, or the 16 KB of workgroup memory, that every device has.
    most_lanes = min(256 // fewest_teams, 3072 // (rows * (fewest_teams * width + 2))) // 8 * 8
    lanes = math.ceil(chunks / max(turns, math.ceil(chunks / most_lanes)) / 8) * 8
    teams = max(fewest_teams, min(128 // lanes, 8) // unit * unit)
    columns, turns = rows * (teams * width + 1), math.ceil(chunks / lanes)
    # The two stages of adding up should be about equally long.
    most_parts = min(lanes * teams / columns, math.sqrt(lanes / (4 if product.paired else 2)))
    parts = max(count for count in (1, 2, 4, 8) if count == 1 or count <= most_parts)
    constants = literals(
        ROWS=rows,
        WIDTH=width,
        LANES=lanes,
        TEAMS=teams,
        TURNS=turns,
        SHORT=turns == 1 or (way == "float" and rows == 1 and turns <= 6),
        PARTS=parts,
        PART_LANES=lanes // parts,
        PART_TURNS=math.ceil(columns * parts / (lanes * teams)),
        SQUARE_ROWS=math.ceil(rows / teams),
        SQUARE_TURNS=math.ceil(2 * chunks / lanes),
    )
    across = math.ceil(product.outputs / (teams * width))
    if way != "float":
        constants |= literals(ROUNDED=way == "rounded")
        return Layout(rows, across, constants, most_rows, ["packed", "matrix_packed"])
    # Blocks of 16 need two runs. For one row, two short chains of additions also beat a long one.
    runs = 2 if product.form.block_size == 16 or rows == 1 else 1
    raised = rows == 1 and product.form.bits == 4 and product.form.block_size >= CHUNK
    constants |= literals(RUNS=runs, RUN_QUADS=8 // runs, RAISED=raised)
    return Layout(rows, across, constants, most_rows, ["matrix_float"])


def tile_layouts(product: Product, *, packed: bool, tiny: bool) -> list[Layout]:
    """For tile.wgsl."""

    def shapes() -> Iterator[tuple[int, int, int, int]]:
        if tiny:
            yield 0, 8, 4, 2
            return
        yield SHORT_CHUNK, 8, 8, 4
        yield from (
            (0, *each)
            for each in (((16, 8, 4), (16, 8, 8), (16, 16, 4)) if packed else ((16, 8, 4), (8, 8, 8)))
        )

    return [tile_layout(product, *shape) for shape in shapes()]


def tile_layout(product: Product, most_rows: int, down: int, across: int, each: int) -> Layout:
    constants = literals(
        DOWN=down,
        ACROSS=across,
        EACH=each,
        RUNS=2 if product.form.block_size == 16 else 1,
        WEIGHT_TURNS=math.ceil(8 / down),
        INPUT_TURNS=math.ceil(each / across),
    )
    return Layout(down * each, math.ceil(product.outputs / (8 * across)), constants, most_rows)
