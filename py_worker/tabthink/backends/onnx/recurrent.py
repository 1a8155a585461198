"""The operations that keep a running state, as ONNX nodes."""

from dataclasses import replace

from tabthink.backends.onnx.builder import Builder
from tabthink.decoder.operations import Convolve, DeltaRule

_LEAST_SQUARE = 1e-6


def convolve(build: Builder, operation: Convolve, source: str) -> str:
    """Before its activation."""
    taps, state = operation.taps, build.state(operation.taps - 1, operation.width)
    inputs = build.node("Concat", [state.past, source], axis=1)
    build.node("Identity", [build.slice(inputs, 1, 1 - taps)], [state.present])
    by_channel = build.weight(replace(operation.weight, shape=(operation.width, taps)))
    weights, total = build.node("Transpose", [by_channel], perm=[1, 0]), build.weight(operation.bias)
    for tap in range(taps):
        shifted = build.slice(inputs, 1, tap, tap + 1 - taps) if tap + 1 < taps else source
        term = build.node("Mul", [shifted, build.slice(weights, 0, tap, tap + 1)])
        total = build.node("Add", [total, term]) if total else term
    return total


def delta_rule(build: Builder, operation: DeltaRule, source: str, decay: str, strength: str) -> str:
    heads, key_heads, size = operation.heads, operation.key_heads, operation.key_size
    owners = [head % key_heads if operation.cycled else head * key_heads // heads for head in range(heads)]

    def unit_heads(start: int) -> str:
        """Queries or keys, of length 1, and repeated for each value head."""
        values = build.reshape(build.slice(source, 2, start, start + key_heads * size), 0, 0, key_heads, size)
        squares = build.node("ReduceSum", [build.node("Mul", [values, values]), build.numbers(3)])
        values = build.node(
            "Div", [values, build.node("Sqrt", [build.node("Add", [squares, build.scalar(_LEAST_SQUARE)])])]
        )
        return build.reshape(build.node("Gather", [values, build.numbers(*owners)], axis=2), 0, 0, -1)

    rate = build.weight(operation.rate)
    rate = build.node("Neg", [build.node("Exp", [rate])]) if operation.log_rate else rate
    steps = build.node("Softplus", [build.node("Add", [decay, build.weight(operation.decay_bias)])])
    state = build.state(heads, size, operation.width // heads)
    inputs = [
        unit_heads(0),
        unit_heads(key_heads * size),
        build.slice(source, 2, 2 * key_heads * size),
        state.past,
    ]
    inputs += [build.node("Mul", [steps, rate]), build.node("Sigmoid", [strength])]
    return build.node(
        "LinearAttention", inputs, [build.name(), state.present], q_num_heads=heads, kv_num_heads=heads
    )
