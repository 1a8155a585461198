"""Follows a recipe (library/recipe.py), as web/worker/quantise.ts does in the browser."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tabthink.decoder.weights import FLOATS
from tabthink.library.recipe import Recipe

Array = NDArray[Any]
#: Weights are taken so many at a time, which keeps the temporary arrays small: four times as many took twice as long.
_BATCH = 1 << 15
_BLOCK = 32
_LARGEST_HALF = 65504
#: Rounds of least squares. More gain next to nothing.
_ROUNDS = 3


def _floats(data: bytes, type: str) -> Array:
    if type == "BF16":
        return (np.frombuffer(data, np.uint16).astype(np.uint32) << 16).view(np.float32)
    return np.frombuffer(data, np.float16 if type == "F16" else np.float32).astype(np.float32)


def _halves(values: Array) -> Array:
    return values.clip(-_LARGEST_HALF, _LARGEST_HALF).astype(np.float16)


def _steps(values: Array, scale: Array, low: int, high: int) -> Array:
    """The nearest multiples of `scale`, and 0 where that is 0."""
    scale = scale.astype(np.float32)
    steps = values * np.divide(1, scale, out=np.zeros_like(scale), where=scale > 1e-30)
    return np.clip(np.rint(steps, out=steps), low, high, out=steps)


def _q8_0(weights: Array) -> Array:
    """`weights` has a column for each block, since numpy is quickest along rows."""
    scale = _halves(np.abs(weights).max(0) / 127)
    values = _steps(weights, scale, -127, 127).astype(np.int8).view(np.uint8)
    return np.hstack([scale[:, None].view(np.uint8), values.T])


def _q4_1(weights: Array) -> Array:
    """From a grid over the block's range, it rounds to the grid and fits the grid to that rounding, in turns."""
    least, mean = weights.min(0), weights.mean(0)
    scale, centred = (weights.max(0) - least) / 15, weights - mean
    for _ in range(_ROUNDS):
        steps = _steps(weights - least, scale, 0, 15)
        middle = steps.mean(0)
        spread = np.einsum("ij,ij->j", steps, steps) - _BLOCK * middle * middle
        np.divide(np.einsum("ij,ij->j", steps, centred), spread, out=scale, where=spread > 0)
        least = mean - scale * middle
    scale, least = _halves(scale), _halves(least)
    values = _steps(weights - least.astype(np.float32), scale, 0, 15).astype(np.uint8)
    pairs = values[:16] | values[16:] << 4
    return np.hstack([scale[:, None].view(np.uint8), least[:, None].view(np.uint8), pairs.T])


def converted(data: bytes, type: str, into: str) -> bytes:
    if type == into:
        return data
    values = _floats(data, type)
    if into in FLOATS:
        return (_halves(values) if into == "F16" else values).tobytes()
    blocks = np.ascontiguousarray(values.reshape(-1, _BLOCK).T)
    return (_q8_0 if into == "Q8_0" else _q4_1)(blocks).tobytes()


def convert(source: Path, target: Path, recipe: Recipe, on_read: Callable[[int], object]) -> None:
    with source.open("rb") as published, target.open("wb") as kept:
        kept.write(recipe.start)
        for step in recipe.steps:
            published.seek(step.offset)
            batch = _BATCH * FLOATS.get(step.type, 1)
            for done in range(0, step.length, batch):
                data = published.read(min(batch, step.length - done))
                kept.write(converted(data, step.type, step.into))
                on_read(len(data))
