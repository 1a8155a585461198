"""How much work to hand the engine at once: enough to keep it busy, and little enough to stop soon."""

import math
from dataclasses import dataclass

from tabthink.ports import Device, Path

#: A chunk of the prompt, or the decode steps in flight, should take about this many seconds.
_PATIENCE = 0.065
_STEPWISE_FIRST_CHUNK = 256


@dataclass(slots=True)
class Pace:
    #: Prompt tokens in one call.
    chunk: int
    min_chunk: int
    max_chunk: int
    #: The most calls in flight.
    max_depth: int = 1
    patience: float = _PATIENCE
    #: After cached tokens, the graph takes only one at a time.
    stepwise: bool = False
    _step_seconds: float = _PATIENCE / 8
    _best_token_seconds: float = math.inf

    @classmethod
    def of(cls, device: Device, path: Path) -> "Pace":
        if device != "webgpu":
            chunk = 16 if device == "wasm" else 64
            return cls(chunk, chunk, 256)
        if path == "plain":
            # It gives logits for every position, 600 KB each, and needs each token back on the CPU.
            return cls(64, 32, 128, patience=4 * _PATIENCE)
        return cls(256, 32, 512, max_depth=16)

    @property
    def prefill_depth(self) -> int:
        """With two, the CPU prepares one chunk while the GPU works on the last."""
        return min(self.max_depth, 2)

    @property
    def decode_depth(self) -> int:
        """Two hide the round trip to a slow GPU. A fast one does several steps in that time."""
        return min(self.max_depth, max(2, int(self.patience / 2 / max(self._step_seconds, 1e-4))))

    def next_chunk(self, position: int) -> int:
        if self.stepwise:
            return 1 if position else _STEPWISE_FIRST_CHUNK
        return self.chunk

    def prefilled(self, tokens: int, seconds: float) -> None:
        """Goes by the best rate seen: far into a prompt, a chunk has a cost that making it smaller would not cut."""
        if tokens >= self.chunk:
            self._best_token_seconds = min(self._best_token_seconds, max(seconds, 1e-4) / tokens)
            fitting = round(self.patience / self._best_token_seconds / self.min_chunk) * self.min_chunk
            self.chunk = max(self.min_chunk, min(fitting, self.max_chunk))

    def stepped(self, seconds: float) -> None:
        self._step_seconds += (seconds - self._step_seconds) / 8
