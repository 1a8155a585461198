"""How much work to hand the engine at once: enough to keep it busy, and little enough to stop soon."""

import math
from dataclasses import dataclass

from tabthink.ports import Device, Path

#: A chunk of the prompt should take about this many seconds, and the decode steps in flight a third of it.
_PATIENCE = 0.12
_STEPWISE_FIRST_CHUNK = 256
#: Results come back in bursts, so fewer steps than this say little about their speed.
_TIMED_STEPS = 8


@dataclass(slots=True)
class Pace:
    #: Prompt tokens in one call.
    chunk: int
    min_chunk: int
    max_chunk: int
    #: The most calls in flight.
    max_depth: int = 1
    #: After cached tokens, the graph takes only one at a time.
    stepwise: bool = False
    _step_seconds: float = math.inf
    _best_token_seconds: float = math.inf
    _best_call_seconds: float = math.inf

    @classmethod
    def of(cls, device: Device, path: Path) -> "Pace":
        if device != "webgpu":
            chunk = 16 if device == "wasm" else 64
            return cls(chunk, chunk, 256)
        if path == "plain":
            # It gives logits for every position, 600 KB each, and needs each token back on the CPU.
            return cls(128, 64, 128)
        return cls(256, 32, 1024, max_depth=16)

    def depth(self, tokens: int) -> int:
        """How many calls of `tokens` each to keep in flight.

        With two, the CPU prepares one while the GPU works on the other. A fast GPU does many steps in that time.
        """
        steps = int(_PATIENCE / 3 / self._step_seconds) if tokens == 1 else 0
        return min(self.max_depth, max(2, steps))

    def next_chunk(self, position: int, unread: int) -> int:
        """`unread` is how much of the prompt was not in the cache."""
        if self.stepwise:
            return 1 if position else _STEPWISE_FIRST_CHUNK
        # A pass of the runtime has a fixed cost, for which a fast GPU could take a short message step by step.
        if self.max_depth > 1 and unread * self._step_seconds < self._best_call_seconds < math.inf:
            return 1
        return self.chunk

    def prefilled(self, tokens: int, seconds: float) -> None:
        """So many tokens of one prompt have been read in chunks, in so many seconds all told.

        The best rate counts: far into a prompt, a chunk has a cost that making it smaller would not cut.
        """
        self._best_call_seconds = min(self._best_call_seconds, seconds)
        if tokens >= self.chunk:
            self._best_token_seconds = min(self._best_token_seconds, max(seconds, 1e-4) / tokens)
            fitting = math.ceil(_PATIENCE / self._best_token_seconds / self.min_chunk) * self.min_chunk
            self.chunk = min(fitting, self.max_chunk)

    def stepped(self, steps: int, seconds: float) -> None:
        """So many tokens of one reply have come, in so many seconds all told."""
        if steps >= _TIMED_STEPS:
            self._step_seconds = max(seconds, 1e-4) / steps
