"""The kernels in web/worker/engine/kernels, each fitted to its sizes: constants, and how workgroups share the work."""

import math
from typing import Literal

from tabthink.engine.plan import Kernel, Layout
from tabthink.engine.port import PAGE
from tabthink.graph.weights import Form

#: The inputs that a thread takes at a time.
CHUNK = 32
HEAD_SIZES = (32, 64, 128)
BLOCK_SIZES = (16, 32, 64, 128)
#: The rows that a workgroup of a matrix product may take. With 8, it was slower.
_WIDTHS = (1, 2, 4)
#: Query heads in a workgroup, best first. More than 7 would pass the 16 KB of workgroup memory that every device has.
_GROUPS = (4, 2, 3, 5, 7, 1)

Product = Literal["project", "add", "gate", "head"]


def _source(form: Form) -> str:
    return "quantised" if form.bits else "dense"


def _constants(form: Form, outputs: int) -> dict[str, str]:
    zero_points = int(form.zero_points)
    return _literals(MATRIX_OUTPUTS=outputs, BITS=form.bits, BLOCK=form.block_size, ZERO_POINTS=zero_points)


def _literals(**values: float) -> dict[str, str]:
    return {name: f"{value}f" if isinstance(value, float) else f"{value}u" for name, value in values.items()}


def embedding(form: Form, *, width: int, first: int, tokens: int) -> Kernel:
    """For the part of the table that holds `tokens` tokens from `first` on."""
    constants = _constants(form, tokens) | _literals(INPUTS=width, FIRST=first, OUTPUTS=tokens)
    return Kernel("embedding", [_source(form), "embed"], "embed", constants, [Layout(1, width // CHUNK)])


def product(
    part: str,
    entry: Product,
    form: Form,
    *,
    inputs: int,
    outputs: int,
    epsilon: float = 0.0,
    first: int = 0,
    width: int = 0,
) -> Kernel:
    """The outputs go to `first` on in rows of `width`, if they are not the whole row."""
    sizes = _literals(INPUTS=inputs, OUTPUTS=outputs, EPSILON=epsilon, FIRST=first, WIDTH=width or outputs)
    paired = entry == "gate"
    layouts = [_product_layout(form, rows, inputs, outputs, paired=paired) for rows in _WIDTHS]
    constants = _constants(form, outputs * (1 + paired)) | sizes
    return Kernel(part, [_source(form), "matrix"], entry, constants, layouts)


def _product_layout(form: Form, rows: int, inputs: int, outputs: int, *, paired: bool) -> Layout:
    """As measured on an H100, for the default model's shapes."""
    chunks = inputs // CHUNK
    # A lane for each chunk, so that an output's loads are all in flight at once. But a large matrix keeps the GPU
    # busy anyway, and there fewer lanes leave less to add up.
    turns = 1 if outputs <= 4096 else 2 if outputs <= 32768 and rows <= 2 else 3
    # A pair of matrices takes a pair of teams. Teams also share their loads of the inputs, which many rows need.
    fewest_teams = 2 if paired or rows > 2 else 1
    lanes = math.ceil(chunks / max(turns, math.ceil(chunks * fewest_teams / 144)) / 8) * 8
    teams = max(fewest_teams, min(128 // lanes, 8) // fewest_teams * fewest_teams)
    parts = next(count for count in (8, 4, 2) if count <= lanes // max(_WIDTHS))
    # Blocks of 16 need two runs. For one row, two short chains of additions also beat a long one.
    runs = 2 if form.block_size == 16 or rows == 1 else 1
    square_quads = min(lanes * teams // rows // 4, 8)
    constants = _literals(
        ROWS=rows,
        SHORT=int(rows == 1),
        LANES=lanes,
        TEAMS=teams,
        TURNS=math.ceil(chunks / lanes),
        PARTS=parts,
        PART_LANES=lanes // parts,
        RUNS=runs,
        RUN_QUADS=8 // runs,
        SQUARE_QUADS=square_quads,
        SQUARE_TURNS=math.ceil(inputs / 64 / square_quads),
    )
    return Layout(rows, math.ceil(outputs * (1 + paired) / (4 * teams)), constants)


def attention(
    *,
    heads: int,
    kv_heads: int,
    size: int,
    context: int,
    scale: float,
    interleaved: int,
    epsilon: float | None = None,
) -> tuple[Kernel, Kernel]:
    """Attending to each page, and merging the pages. With an `epsilon`, each query and key head has a norm."""
    # A workgroup takes its heads one after another, so a few are better than many; and one reads every page anew.
    group = next(count for count in _GROUPS if heads // kv_heads % count == 0)
    constants = _literals(
        HEADS=heads,
        KV_HEADS=kv_heads,
        GROUP=group,
        SIZE=size,
        PAGE=PAGE,
        PAGES=math.ceil(context / PAGE),
        SCALE=scale,
        INTERLEAVED=interleaved,
        NORMED=int(epsilon is not None),
        EPSILON=epsilon or 0.0,
    )
    return (
        Kernel("attention", ["attention"], "attend", constants, [Layout(1, heads // group)], down=0),
        Kernel("attention merge", ["attention"], "merge", constants, [Layout(1, heads)], down=size // 16),
    )
