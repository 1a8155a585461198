"""Sampling with numpy. The browser's samplers are tested against this one."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tabthink.engine.port import NOT_FINITE, Draw, Penalties, Scored


def probabilities(logits: NDArray[Any], draw: Draw) -> NDArray[np.float64]:
    """After temperature, then top-k, top-p and min-p. Tokens that tie with the last one kept are kept too."""
    weights = np.exp((logits.astype(np.float64) - logits.max()) / draw.temperature)
    if 0 < draw.top_k < len(weights):
        weights[weights < np.partition(weights, -draw.top_k)[-draw.top_k]] = 0
    if draw.top_p < 1:
        wanted = draw.top_p * weights.sum()
        # Tokens below this bound cannot add up to the mass that is cut off, so they need no sorting.
        ranked = -np.sort(-weights[weights >= (weights.sum() - wanted) / len(weights) * 0.999])
        weights[weights < ranked[min(np.searchsorted(ranked.cumsum(), wanted), len(ranked) - 1)]] = 0
    if draw.adjustments:
        weights[weights < draw.adjustments.min_p] = 0
    return np.asarray(weights / weights.sum())


def penalised(logits: NDArray[np.float32], penalties: Penalties) -> NDArray[np.float32]:
    logits, history, factor = logits.copy(), np.array(penalties.tokens), penalties.repetition
    seen = np.unique(history)
    logits[seen] *= np.where(logits[seen] < 0, factor, 1 / factor)
    written, counts = np.unique(history[penalties.reply_start :], return_counts=True)
    logits[written] -= penalties.presence + counts * penalties.frequency
    return logits


def adjusted(logits: NDArray[np.float32], draw: Draw) -> NDArray[np.float32]:
    if draw.penalties:
        logits = penalised(logits, draw.penalties)
    if adjustments := draw.adjustments:
        logits = logits.copy()
        biased, biases = np.array(adjustments.biased, int), np.array(adjustments.biases)
        logits[biased[biased < len(logits)]] += biases[biased < len(logits)]
    if draw.mask is None:
        return logits
    allowed = np.unpackbits(np.frombuffer(draw.mask, np.uint8), count=len(logits), bitorder="little")
    return np.where(allowed, logits, -np.inf)


def sample(logits: NDArray[Any], draw: Draw) -> int | Scored:
    own = logits.astype(np.float32, copy=False)
    logits = adjusted(own, draw)
    if not np.isfinite(own.max()) or not np.isfinite(logits.max()):
        return NOT_FINITE
    if draw.temperature == 0:
        token = int(logits.argmax())
    else:
        running = probabilities(logits, draw).cumsum()
        token = int(np.searchsorted(running, draw.random * running[-1], side="right"))
    if draw.adjustments is None or (count := draw.adjustments.alternatives) is None:
        return token
    tokens = [token, *np.argsort(-own, kind="stable")[:count].tolist()]
    return Scored(tokens, (own[tokens] - np.logaddexp.reduce(own, dtype=np.float64)).tolist())
