"""Rotary position embedding: the angles that a config asks for."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from tabthink.decoder.weights import Weight
from tabthink.engine.plan import Angles, Span

_WIDEST = 4096


@dataclass(slots=True)
class Rotary:
    """Turns pairs among the first `width` values of a head. The tables are float32 [positions, width / 2]."""

    cos: Weight
    sin: Weight
    #: The pairs are neighbours. Otherwise each value of the first half pairs with one of the second.
    interleaved: bool = False

    @property
    def width(self) -> int:
        return 2 * self.cos.shape[1]


def rotary_of(settings: Mapping[str, Any], head_size: int, positions: int, *, interleaved: bool) -> Rotary:
    """`settings` are transformers' `rope_parameters`. GGUF gives `divisors` of the frequencies for some types."""
    kind, share = settings.get("rope_type") or "default", settings.get("partial_rotary_factor") or 1
    width = head_size if kind == "proportional" else int(head_size * share)
    if not 0 < width <= _WIDEST:
        raise ValueError(f"it rotates {width} values of a head")
    theta, factor, scale = settings["rope_theta"], settings.get("factor") or 1, 1.0
    frequencies = [theta ** (-index / width) for index in range(0, width, 2)]
    match kind:
        # Dynamic scaling only starts past the trained context, which is never exceeded.
        case "default" | "dynamic":
            pass
        case "linear":
            frequencies = [frequency / factor for frequency in frequencies]
        case "proportional":
            turned = int(share * head_size // 2)
            frequencies = [
                frequency / factor * (index < turned) for index, frequency in enumerate(frequencies)
            ]
        case "llama3":
            frequencies = _slowed(
                frequencies, factor, [_llama3_share(each, settings) for each in frequencies]
            )
        case "yarn":
            frequencies = _slowed(frequencies, factor, _yarn_shares(settings, width))
            scale = _yarn_scale(settings, factor)
        case _:
            raise ValueError(f"its rotary embedding is of the type `{kind}`")
    if divisors := settings.get("divisors"):
        frequencies = [frequency / divisor for frequency, divisor in zip(frequencies, divisors, strict=True)]
    cos, sin = (
        Weight("F32", (positions, width // 2), [Span("", 0, 2 * positions * width, angles=angles)])
        for angles in (Angles("cos", frequencies, scale), Angles("sin", frequencies, scale))
    )
    return Rotary(cos, sin, interleaved)


def _slowed(frequencies: list[float], factor: float, shares: list[float]) -> list[float]:
    """Each frequency, moved its share of the way to being `factor` times slower. Shares count from 0 to 1."""
    clamped = (min(max(share, 0), 1) for share in shares)
    return [each * (1 - share + share / factor) for each, share in zip(frequencies, clamped, strict=True)]


def _llama3_share(frequency: float, settings: Mapping[str, Any]) -> float:
    turns = settings["original_max_position_embeddings"] * frequency / math.tau
    low, high = settings["low_freq_factor"], settings["high_freq_factor"]
    return float((high - turns) / (high - low) if high != low else turns < low)


def _yarn_shares(settings: Mapping[str, Any], width: int) -> list[float]:
    def pair_with(turns: float) -> float:
        """The pair that makes so many turns over the original context."""
        context = settings["original_max_position_embeddings"]
        return width * math.log(context / (turns * math.tau)) / (2 * math.log(settings["rope_theta"]))

    low, high = pair_with(settings.get("beta_fast") or 32), pair_with(settings.get("beta_slow") or 1)
    if settings.get("truncate", True):
        low, high = math.floor(low), math.ceil(high)
    low, high = max(low, 0), min(high, width - 1)
    return [(pair - low) / (high - low or 0.001) for pair in range(width // 2)]


def _yarn_scale(settings: Mapping[str, Any], factor: float) -> float:
    def grown(weight: float) -> float:
        return 0.1 * weight * math.log(max(factor, 1)) + 1

    if (given := settings.get("attention_factor")) is not None:
        return float(given)
    if settings.get("mscale") and settings.get("mscale_all_dim"):
        return grown(settings["mscale"]) / grown(settings["mscale_all_dim"])
    return grown(1)
