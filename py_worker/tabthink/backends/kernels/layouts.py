"""Ways to divide a product among workgroups. The first of each list was the quickest on an H200, or near it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from tabthink.backends.kernels.launches import literals
from tabthink.engine.plan import Form, Layout

#: The inputs that a thread takes at a time.
CHUNK = 32
#: The most workgroups in one direction of a dispatch.
_MOST_WORKGROUPS = 65535
#: A chunk of up to so many tokens takes small tiles.
SHORT_CHUNK = 64


@dataclass(slots=True, frozen=True)
class Product:
    form: Form
    inputs: int
    #: Of the matrix. If it is `paired`, there are half as many results.
    outputs: int
    paired: bool


def step_layouts(product: Product, *, tiny: bool) -> list[Layout]:
    """For matrix.wgsl. A workgroup takes 1, 2 or 4 rows: with 8, it was slower."""
    layouts, chunks = [], product.inputs // CHUNK
    for rows, most_rows in ((1, 1), (2, 2), (4, 0)):
        # With a lane for each chunk, an output's loads are all in flight at once. But a large matrix keeps the GPU
        # busy anyway, and there fewer lanes leave less to add up, and more teams share each load of the inputs.
        is_large = product.outputs > (65536 if rows <= 2 else 16384)
        turns = math.ceil(chunks / 16) if is_large else 1 if product.outputs <= 8192 else 2
        threads = 256 if 96 <= chunks <= 128 or chunks > 512 else 128
        others = (
            []
            if tiny or rows == 2
            else [(2 * turns, 128), (6 * turns, 128), (2 * turns, 64), (turns, 384 - threads)]
        )
        for each in [(turns, threads), *others]:
            if (layout := step_layout(product, rows, most_rows, *each)) not in layouts:
                layouts.append(layout)
    return layouts


def step_layout(product: Product, rows: int, most_rows: int, turns: int, threads: int) -> Layout:
    """Each lane takes about `turns` chunks, in a workgroup of about so many threads."""
    chunks, quads = product.inputs // CHUNK, product.outputs // 4
    # A pair of matrices takes a pair of teams. Teams also share their loads of the inputs, which many rows need.
    fewest_teams = 2 if product.paired or rows > 2 or quads > _MOST_WORKGROUPS else 1
    # More threads would pass the 16 KB of workgroup memory that every device has.
    threads = min(threads, 128 if rows > 2 else 256)
    lanes = math.ceil(chunks / max(turns, math.ceil(chunks * fewest_teams / (threads + 16))) / 8) * 8
    teams = max(fewest_teams, min(threads // lanes, 8) // fewest_teams * fewest_teams)
    parts = next(count for count in (8, 4, 2) if count <= lanes // 4)
    # Blocks of 16 need two runs. For one row, two short chains of additions also beat a long one.
    runs = 2 if product.form.block_size == 16 or rows == 1 else 1
    square_quads, turns = min(lanes * teams // rows // 4, 8), math.ceil(chunks / lanes)
    constants = literals(
        ROWS=rows,
        SHORT=rows == 1 and turns <= 6,
        RAISED=rows == 1 and product.form.bits == 4 and product.form.block_size >= CHUNK,
        LANES=lanes,
        TEAMS=teams,
        TURNS=turns,
        PARTS=parts,
        PART_LANES=lanes // parts,
        RUNS=runs,
        RUN_QUADS=8 // runs,
        SQUARE_QUADS=square_quads,
        SQUARE_TURNS=math.ceil(product.inputs / 64 / square_quads),
    )
    return Layout(rows, math.ceil(quads / teams), constants, most_rows)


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
