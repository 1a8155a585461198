"""Sampling with numpy. The browser's samplers are tested against this one."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tabthink.ports import NOT_FINITE, Draw


def probabilities(logits: NDArray[Any], draw: Draw) -> NDArray[np.float64]:
    """After temperature, then top-k, then top-p. Tokens that tie with the last one kept are kept too."""
    weights = np.exp((logits.astype(np.float64) - logits.max()) / draw.temperature)
    if 0 < draw.top_k < len(weights):
        weights[weights < np.partition(weights, -draw.top_k)[-draw.top_k]] = 0
    if draw.top_p < 1:
        wanted = draw.top_p * weights.sum()
        # Tokens below this bound cannot add up to the mass that is cut off, so they need no sorting.
        ranked = -np.sort(-weights[weights >= (weights.sum() - wanted) / len(weights) * 0.999])
        weights[weights < ranked[min(np.searchsorted(ranked.cumsum(), wanted), len(ranked) - 1)]] = 0
    return np.asarray(weights / weights.sum())


def sample(logits: NDArray[Any], draw: Draw) -> int:
    logits = logits.astype(np.float32, copy=False)
    if not np.isfinite(logits.max()):
        return NOT_FINITE
    if draw.temperature == 0:
        return int(logits.argmax())
    running = probabilities(logits, draw).cumsum()
    return int(np.searchsorted(running, draw.random * running[-1], side="right"))
