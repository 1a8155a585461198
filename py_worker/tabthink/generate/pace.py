"""How much work to hand the engine at once: enough to keep it busy, and little enough to stop soon."""

import math
from dataclasses import dataclass

from tabthink.engine.plan import Plan
from tabthink.engine.port import Device

#: A chunk of the prompt should take about this many seconds, and the steps in flight a third of it.
_CHUNK_SECONDS = 0.12
#: A chunk may be this many times as long if no other sequence is running and the engine can abandon it.
_LONE_CHUNK_FACTOR = 4
_STEPWISE_FIRST_CHUNK = 256
#: Results come back in bursts, so fewer steps than this say little about their speed.
_TIMED_STEPS = 8
#: Older steps than this may have had other rows.
_RECENT_STEPS = 64
#: Minimum speed-up from batching.
_BATCH_SPEEDUP = 3


@dataclass(slots=True)
class Pace:
    #: Prompt tokens in one call.
    chunk: int
    min_chunk: int
    max_chunk: int
    #: The most steps in flight.
    max_depth: int = 1
    #: After cached tokens, the graph takes only one at a time.
    stepwise: bool = False
    #: Of a step among others in flight.
    step_seconds: float = math.inf
    #: The rows that those steps had, on average.
    _step_rows: float = 1.0
    _best_token_seconds: float = math.inf
    _best_call_seconds: float = math.inf
    #: The timed span: its start and latest result, and the steps, rows and prefill tokens that it holds.
    _since: float = 0.0
    _latest: float = 0.0
    _steps: int = 0
    _rows: int = 0
    _tokens: int = 0

    @classmethod
    def of(cls, device: Device, plan: Plan) -> "Pace":
        if plan.kernels:
            return cls(min(256, plan.max_chunk), 32, plan.max_chunk, max_depth=32)
        # ONNX Runtime needs each token back on the CPU before the next step.
        least = min(16 if device == "wasm" else 64, plan.max_chunk)
        return cls(least, least, plan.max_chunk)

    @property
    def pipelined(self) -> bool:
        return self.max_depth > 1

    @property
    def prefill_tps(self) -> float:
        """The best speed so far at reading a prompt; 0 before the first."""
        return 1 / self._best_token_seconds

    @property
    def depth(self) -> int:
        """How many steps to keep in flight.

        With two, the CPU prepares one while the GPU works on the other. A fast GPU does many steps in that time.
        """
        return min(self.max_depth, max(2, int(_CHUNK_SECONDS / 3 / self.step_seconds)))

    def next_chunk(self, position: int, *, alone: bool = False) -> int:
        if self.stepwise:
            return 1 if position else _STEPWISE_FIRST_CHUNK
        return min(self.chunk * _LONE_CHUNK_FACTOR, self.max_chunk) if alone else self.chunk

    def is_worth_a_chunk(self, tokens: int, run: int) -> bool:
        """Whether to prefill `tokens` as a chunk. A chunk has a fixed cost, so a fast GPU reads a few sooner as steps.

        A step takes up to `run` tokens.
        """
        if tokens <= 0 or not self.pipelined:
            return tokens > 0
        in_steps = tokens * self.step_seconds / min(run, max(_BATCH_SPEEDUP, self._step_rows))
        return tokens > run and not in_steps < self._best_call_seconds < math.inf

    def resumed(self, now: float) -> None:
        """The engine was idle, and has been given work."""
        self._since, self._latest, self._steps, self._rows, self._tokens = now, now, 0, 0, 0

    def finished(self, chunk: int, now: float, rows: int = 1) -> None:
        """Records a finished prefill of `chunk` tokens; or, if that is 0, a step of `rows` rows."""
        if (self._steps if chunk else self._tokens) or self._steps == _RECENT_STEPS:
            self.resumed(self._latest)
        self._latest, seconds = now, max(now - self._since, 1e-4)
        if not chunk:
            self._steps, self._rows = self._steps + 1, self._rows + rows
            if self._steps >= _TIMED_STEPS:
                self.step_seconds, self._step_rows = seconds / self._steps, self._rows / self._steps
            return
        self._tokens += chunk
        self._best_call_seconds = min(self._best_call_seconds, seconds)
        # The best rate counts: far into a prompt, a chunk has a cost that making it smaller would not cut.
        if self._tokens >= self.chunk:
            self._best_token_seconds = min(self._best_token_seconds, seconds / self._tokens)
            fitting = math.ceil(_CHUNK_SECONDS / self._best_token_seconds / self.min_chunk) * self.min_chunk
            self.chunk = min(fitting, self.max_chunk)
