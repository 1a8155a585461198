"""Launches that read no matrix and no KV cache: copies, norms, and the operations with a running state."""

import math

from tabthink.backends.kernels.launches import Finish, Launches, View, literals, padded, require_multiple
from tabthink.backends.kernels.products import activation_number
from tabthink.decoder.operations import Convolve, DeltaRule, Norm
from tabthink.engine.plan import Kernel, Layout
from tabthink.engine.port import MAX_CHUNK


def copy(launches: Launches, source: View, finish: Finish) -> None:
    quads = padded(source.width) // 4
    kernel = Kernel(
        "elementwise",
        ["copy"],
        "copy",
        literals(SOURCE=source, QUADS=quads),
        [Layout(1, math.ceil(quads / 64))],
    )
    launches.add(kernel, {"source": source.buffer}, finish)


def norm(launches: Launches, operation: Norm, source: View, finish: Finish) -> None:
    require_multiple(operation.size, 4, "the size of a norm")
    quads, scaling = operation.size // 4, operation.scaling
    threads = min(128 if launches.is_step else 256, math.ceil(quads / 32) * 32)
    turns = math.ceil(quads / threads)
    # A step has few rows, so it can spare a workgroup for each turn.
    shares = turns if launches.is_step else 1
    constants = literals(
        SOURCE=source,
        QUADS=quads,
        THREADS=threads,
        TURNS=turns,
        OWN_TURNS=turns // shares,
        EPSILON=float(scaling.epsilon),
        WEIGHT_AT=finish.parameters.add(scaling.weight),
    )
    kernel = Kernel(
        "norm", ["norm"], "norm", constants, [Layout(1, operation.width // operation.size)], down=shares
    )
    launches.add(kernel, {"source": source.buffer}, finish)


def _through_the_rows(launches: Launches, across: int) -> list[Layout]:
    """For a kernel that goes through a slot's rows in order. A chunk has one slot, so one row of workgroups does it."""
    return [Layout(1 if launches.is_step else MAX_CHUNK, across)]


def convolve(
    launches: Launches, operation: Convolve, factors: list[View], state: str, finish: Finish
) -> None:
    """The input is the product of one or two `factors`."""
    require_multiple(operation.width, 4, "the width of a convolution")
    launches.plan.states[state] = 4 * operation.width * (operation.taps - 1)
    constants = literals(
        SOURCE=factors[0],
        SECOND=factors[-1],
        TIMES=len(factors) > 1,
        QUADS=operation.width // 4,
        TAPS=operation.taps,
        KEPT=operation.taps - 1,
        WEIGHT_AT=finish.parameters.add(operation.weight),
        OWN_BIAS_AT=finish.parameters.add(operation.bias),
        OWN_ACTIVATION=activation_number(operation.activation),
    )
    layouts = _through_the_rows(launches, math.ceil(operation.width / 4 / 64))
    buffers = {"source": factors[0].buffer, "second": factors[-1].buffer, "state": state}
    launches.add(Kernel("convolution", ["rows", "convolve"], "convolve", constants, layouts), buffers, finish)


def delta_rule(
    launches: Launches, operation: DeltaRule, views: list[View], state: str, finish: Finish
) -> None:
    """`views` are the source, the decays and the strengths."""
    value_size = operation.width // operation.heads
    require_multiple(math.gcd(operation.key_size, value_size), 4, "the size of a head of linear attention")
    launches.plan.states[state] = 4 * operation.width * operation.key_size
    key_quads, value_quads = operation.key_size // 4, value_size // 4
    lanes, columns = math.gcd(key_quads, 8), math.gcd(value_quads, 8)
    constants = literals(
        **dict(zip(("SOURCE", "DECAYS", "STRENGTHS"), views, strict=True)),
        HEADS=operation.heads,
        KEY_HEADS=operation.key_heads,
        KEY_QUADS=key_quads,
        VALUE_QUADS=value_quads,
        LANES=lanes,
        TURNS=key_quads // lanes,
        COLUMNS=columns,
        CYCLED=operation.cycled,
        LOG_RATE=operation.log_rate,
        RATE_AT=finish.parameters.add(operation.rate),
        DECAY_BIAS_AT=finish.parameters.add(operation.decay_bias),
    )
    layouts = _through_the_rows(launches, operation.heads)
    kernel = Kernel(
        "linear attention", ["rows", "delta"], "delta_rule", constants, layouts, down=value_quads // columns
    )
    buffers = {name: view.buffer for name, view in zip(("source", "decays", "strengths"), views, strict=True)}
    launches.add(kernel, buffers | {"state": state}, finish)
