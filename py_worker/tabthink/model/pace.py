"""How much work to hand the engine at once: enough to keep it busy, and little enough to stop at once."""

from dataclasses import dataclass

from tabthink.ports import Device, Path

#: Work in flight aims to stay under this many seconds.
_PATIENCE = 0.08
_STEPWISE_FIRST_CHUNK = 256


@dataclass(slots=True)
class Pace:
    #: Prompt tokens in one call.
    chunk: int
    min_chunk: int
    max_chunk: int
    max_depth: int
    patience: float = _PATIENCE
    #: Decode steps in flight.
    depth: int = 1
    #: After cached tokens, the graph takes only one at a time.
    stepwise: bool = False
    _step_seconds: float = 0.0

    @classmethod
    def of(cls, device: Device, path: Path) -> "Pace":
        if device != "webgpu":
            chunk = 16 if device == "wasm" else 64
            return cls(chunk, chunk, 256, max_depth=1)
        if path == "plain":
            # It gives logits for every position, 600 KB each, and needs each token back on the CPU.
            return cls(64, 32, 128, max_depth=1, patience=4 * _PATIENCE)
        return cls(128, 32, 512, max_depth=4)

    def next_chunk(self, position: int) -> int:
        if self.stepwise:
            return 1 if position else _STEPWISE_FIRST_CHUNK
        return self.chunk

    def prefilled(self, tokens: int, seconds: float) -> None:
        if tokens == self.chunk:
            fitting = int(tokens * self.patience / max(seconds, 1e-4)) // self.min_chunk * self.min_chunk
            self.chunk = max(self.min_chunk, min(fitting, self.max_chunk))

    def stepped(self, seconds: float) -> None:
        self._step_seconds += (seconds - self._step_seconds) / 8
        # Two in flight hide the round trip to the GPU; more only smooth over a busy CPU.
        self.depth = min(self.max_depth, max(2, int(self.patience / 2 / max(self._step_seconds, 1e-4))))
