"""Reads a plan's weights for onnxruntime, as web/worker/engine/weights.ts does in the browser."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tabthink.engine.plan import Angles, Plan, Span
from tabthink.files import Files
from tabthink.native.blocks import as_nbits

Array = NDArray[Any]


def widen(data: Array, type: str) -> Array:
    """The bytes of floats of any type, as float32."""
    if type == "BF16":
        return (data.view(np.uint16).astype(np.uint32) << 16).view(np.float32)
    return data.view(np.float16).astype(np.float32) if type == "F16" else data.view(np.float32)


def _table(angles: Angles, length: int) -> Array:
    # Angles are rounded to float32, as they were when the model was trained.
    frequencies = np.array(angles.frequencies, np.float32)
    turned = np.outer(np.arange(length // 4 // len(frequencies), dtype=np.float32), frequencies)
    table: Array = getattr(np, angles.function)(turned) * np.float32(angles.scale)
    return table.ravel().view(np.uint8)


def _stored(files: Files, span: Span) -> Array:
    if not span.path:
        return _table(span.angles, span.length) if span.angles else np.zeros(span.length, np.uint8)
    if not span.runs:
        return np.memmap(files.locate(span.path), np.uint8, "c", span.offset, span.length)
    run = span.length // span.runs
    whole = np.memmap(
        files.locate(span.path), np.uint8, "r", span.offset, (span.runs - 1) * span.stride + run
    )
    shape, strides = (run // span.element, span.runs), (span.element, span.stride)
    return np.ndarray(shape, f"u{span.element}", whole, strides=strides).flatten().view(np.uint8)


def _read(files: Files, span: Span) -> Array:
    data = _stored(files, span)
    if span.signed:
        return data ^ 0x88
    if span.widen or span.plus:
        floats = widen(data, span.widen or "F32")
        return (floats + np.float32(span.plus) if span.plus else floats).view(np.uint8)
    return data


def external_files(files: Files, plan: Plan) -> dict[str, Array]:
    """The bytes of each external file of the plan's graph."""
    made = {}
    for name, spans in plan.data.items():
        parts = [_read(files, span) for span in spans]
        made[name] = parts[0] if len(parts) == 1 else np.concatenate(parts)
    for conversion in plan.conversions:
        tensors = as_nbits(made.pop(conversion.values), conversion.form.type)
        made |= {
            conversion.name + ending: tensor.ravel().view(np.uint8) for ending, tensor in tensors.items()
        }
    return made
