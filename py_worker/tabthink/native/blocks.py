"""Unpacks GGUF's quantised types, as web/worker/engine/blocks.ts and repack.wgsl do in the browser."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tabthink.decoder.weights import BLOCK_TYPES

Array = NDArray[Any]
#: Records are unpacked so many weights at a time, which keeps the temporary arrays in the CPU's cache.
_BATCH = 1 << 20


def _half(records: Array, start: int) -> Array:
    return records[:, start : start + 2].copy().view(np.float16).astype(np.float32)


def _fields(data: Array, bits: int, run: int) -> Array:
    """Fields of so many bits, [records, weights]. Each `run` bytes hold as many first fields, then second ones..."""
    shifts = np.arange(0, 8, bits, dtype=np.uint8)[:, None]
    fields: Array = data.reshape(len(data), -1, 1, run) >> shifts & (1 << bits) - 1
    return fields.reshape(len(data), -1)


def _six_bit_factors(records: Array) -> tuple[Array, Array]:
    """The scales and the minimums of Q4_K and Q5_K."""
    scales, minimums, rest = records[:, 4:8], records[:, 8:12], records[:, 12:16]
    scales = np.hstack([scales & 63, rest & 15 | scales >> 6 << 4])
    minimums = np.hstack([minimums & 63, rest >> 4 | minimums >> 6 << 4])
    return _half(records, 0) * scales, _half(records, 2) * minimums


def unpack(records: Array, type: str) -> tuple[Array, Array, Array | None]:
    """Unsigned values, and a scale and perhaps a minimum for each block.

    A weight is scale * value - minimum. With no minimum it is scale * (value - the middle of its range).
    """
    match type:
        case "Q8_0":
            return records[:, 2:] ^ 0x80, _half(records, 0), None
        case "Q6_K":
            values = _fields(records[:, :128], 4, 64) | _fields(records[:, 128:192], 2, 32) << 4
            return values, _half(records, 208) * records[:, 192:208].view(np.int8), None
        case "Q4_K":
            return _fields(records[:, 16:], 4, 32), *_six_bit_factors(records)
        case "Q5_K":
            values = _fields(records[:, 48:], 4, 32) | _fields(records[:, 16:48], 1, 32) << 4
            return values, *_six_bit_factors(records)
    values = _fields(records[:, -16:], 4, 16)
    if type.startswith("Q5"):
        values |= np.unpackbits(records[:, -20:-16], axis=1, bitorder="little") << 4
    return values, _half(records, 0), -_half(records, 2) if type.endswith("_1") else None


def as_nbits(data: Array, type: str) -> dict[str, Array]:
    """The tensors of a `Conversion` into nbits, by the endings of their names."""
    block = BLOCK_TYPES[type]
    records, middle = np.asarray(data).reshape(-1, block.size), 1 << block.bits - 1
    by_block = (len(records), block.weights // block.block_size)
    made: dict[str, Array] = {
        "": np.empty((len(records), block.weights // (2 if block.bits == 4 else 1)), np.uint8),
        ".scales": np.empty(by_block, np.float32),
    }
    if block.has_minimum:
        made[".offsets"] = np.empty(by_block, np.float32)
    for start in range(0, len(records), count := _BATCH // block.weights):
        batch = slice(start, start + count)
        values, made[".scales"][batch], minimums = unpack(records[batch], type)
        made[""][batch] = (
            values[:, ::2] | values[:, 1::2] << 4 if block.bits == 4 else values + (128 - middle)
        )
        if minimums is not None:
            made[".offsets"][batch] = middle * made[".scales"][batch] - minimums
    return made
