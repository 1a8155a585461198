"""Sampling policy. The engines do the arithmetic."""

import random
from dataclasses import dataclass, replace

from tabthink.engine.port import Adjustments, Draw, Penalties
from tabthink.protocol.generation import Options

#: The makers' advice: greedy decoding makes these models loop.
R1_SAMPLING = Options(temperature=0.6, top_p=0.95)
#: Below this, a temperature is greedy: dividing by it would overflow.
_COLD = 1e-5
#: From here on all tokens are equally likely, and a float32 is far from overflowing.
_HOT = 1e9


@dataclass(slots=True)
class Sampler:
    temperature: float = 0.0
    top_k: int = 0
    top_p: float = 1.0
    seed: int = 0
    presence_penalty: float = 0.0
    frequency_penalty: float = 0.0
    repetition_penalty: float = 1.0
    min_p: float = 0.0
    logit_bias: dict[str, float] | None = None
    logprobs: int | None = None

    @classmethod
    def choose(cls, *options: Options) -> "Sampler":
        """Takes each setting from the first of `options` that has it."""
        sampler = cls(seed=random.getrandbits(63))
        for name in cls.__dataclass_fields__:
            for given in reversed(options):
                if (value := getattr(given, name)) is not None:
                    setattr(sampler, name, value)
        return sampler

    def varied(self) -> "Sampler":
        """This sampler, unless it is greedy."""
        greedy = self.temperature < _COLD or self.top_k == 1
        usual = self.choose(R1_SAMPLING)
        return replace(self, temperature=usual.temperature, top_k=0, top_p=usual.top_p) if greedy else self

    @property
    def penalises(self) -> bool:
        return bool(self.presence_penalty or self.frequency_penalty or self.repetition_penalty != 1)

    def penalties(self, reply_start: int, tokens: list[int]) -> Penalties:
        return Penalties(
            self.repetition_penalty, self.presence_penalty, self.frequency_penalty, reply_start, tokens
        )

    def adjustments(self) -> Adjustments | None:
        if not (self.min_p or self.logit_bias or self.logprobs is not None):
            return None
        biases = {int(token): bias for token, bias in (self.logit_bias or {}).items()}
        return Adjustments([*biases], [*biases.values()], self.min_p, self.logprobs)

    def draw(self, position: int) -> Draw:
        """A draw depends on the seed and the position alone, so steps that are thrown away change nothing."""
        if self.temperature < _COLD:
            return Draw()
        chance = random.Random(f"{self.seed} {position}").getrandbits(24) / (1 << 24)
        return Draw(min(self.temperature, _HOT), min(self.top_k, 1 << 30), self.top_p, chance)


def next_seed(seed: int | None, index: int) -> int | None:
    """The seed for one of several replies to the same request. The first is the reply that it would get alone."""
    return None if seed is None else seed + index
