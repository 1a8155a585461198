"""Chooses the length of each draft in speculative decoding, from the measured cost of wider steps and recent hit rates.

A cost is a step's time, as a multiple of the time that a token takes without speculation.
"""

import math
from collections import deque

from tabthink.engine.port import Engine
from tabthink.generate.drafter import NgramDrafter
from tabthink.generate.pace import Pace

#: The rows of a step: one token and its draft. The kernels are compiled for these.
_WIDTHS = (1, 2, 4, 8)
#: Until steps have been timed: what a further row costs on the CPU, and the seconds that a GPU stands idle while
#: a token is waited for.
_CPU_ROW_COST, _IDLE_SECONDS = 0.2, 0.003
#: Speculation must promise to save this share of the time.
_MARGIN = 0.08
#: A cost is the median of so many timings. With only one, a single slow step could rule a width out for good.
_TIMINGS = 5
#: For the same reason, a width's first timing is paired with an estimate: at least that timing divided by this.
_OUTLIER = 3
#: The weight of the latest figure in the average of a step's time, and in that of a token's cost.
_STEP_WEIGHT, _TOKEN_WEIGHT = 1 / 4, 1 / 32
#: Costs are measured anew after so many tokens, since they change with the context's length and the device's load.
_FRESH_TOKENS = 1024
#: A short reply would not repay the compiling of wider kernels.
_TOKENS_BEFORE_BATCHING = 64


class Speculation:
    def __init__(self, engine: Engine, pace: Pace) -> None:
        self._engine, self._pace, self._drafter = engine, pace, NgramDrafter()
        self._timings: dict[int, deque[float]] = {}
        self._costs: dict[int, float] = {}
        #: Of a step of one row, where steps are never in flight together.
        self._single_seconds = math.inf
        #: The moving average of a token's cost under speculation, estimated even while that is off.
        self._token_cost = 1.0
        self._followed: list[int] | None = None
        self._width, self._seen = 1, 0

    @property
    def waits(self) -> bool:
        """True if waiting for each token and drafting from it beats keeping several steps in flight."""
        return self._engine.abilities.run > 1 and self._token_cost < 1 - _MARGIN

    def follow(self, tokens: list[int]) -> None:
        """Records the token that has just been added, and chooses the width of the next step."""
        abilities = self._engine.abilities
        if abilities.run == 1 and abilities.row_cost >= 1:
            return
        # Where a step is quicker than the wait for its token, even a text that repeats itself hardly gains.
        if self._pace.pipelined and self._token_seconds < _IDLE_SECONDS:
            self._followed, self._token_cost = None, 1.0
            return
        if tokens is self._followed and len(tokens) == len(self._drafter) + 1:
            self._drafter.append(tokens[-1])
        else:
            self._drafter.start(tokens)
        self._followed, self._seen = tokens, self._seen + 1
        if self._seen % _FRESH_TOKENS == 0:
            self._timings, self._costs = {}, {}
        if self._token_seconds == math.inf:
            return
        gains = self._drafter.gains(_WIDTHS[-1] - 1)
        cost, self._width = min((self._cost(width) / gains[width - 1], width) for width in _WIDTHS)
        if cost > self._cost(1) * (1 - _MARGIN):
            cost, self._width = self._cost(1), 1
        self._token_cost += (cost - self._token_cost) * _TOKEN_WEIGHT
        if abilities.run == 1 and self._token_cost < 1 - _MARGIN and self._seen >= _TOKENS_BEFORE_BATCHING:
            self._engine.enable_batching()

    def draft(self, tokens: list[int], most: int) -> list[int]:
        """The tokens to verify after `tokens`. Empty unless `follow` has just been called with them."""
        width, self._width = self._width, 1
        fits = width <= min(most + 1, self._engine.abilities.run)
        return self._drafter.draft(width - 1) if fits and tokens is self._followed else []

    def timed(self, width: int, seconds: float) -> None:
        """Records the time of a step that ran with no other in flight."""
        if width == 1 and not self._pace.pipelined:
            known = seconds if self._single_seconds == math.inf else self._single_seconds
            self._single_seconds = known + (seconds - known) * _STEP_WEIGHT
        elif 0 < self._token_seconds < math.inf:
            cost = seconds / self._token_seconds
            expected = max(self._cost(width), cost / _OUTLIER)
            timings = self._timings.setdefault(width, deque([expected], _TIMINGS))
            timings.append(cost)
            self._costs[width] = sorted(timings)[(len(timings) - 1) // 2]

    @property
    def _token_seconds(self) -> float:
        return self._pace.step_seconds if self._pace.pipelined else self._single_seconds

    def _cost(self, width: int) -> float:
        """A width that has not been timed is estimated from the lowest measured cost of a row."""
        if width in self._costs:
            return self._costs[width]
        pipelined = self._pace.pipelined
        if width == 1:
            return 1 + _IDLE_SECONDS / self._token_seconds if pipelined else 1
        single = self._cost(1)
        rows = [(cost - single) / (timed - 1) for timed, cost in self._costs.items() if timed > 1]
        usual = self._engine.abilities.row_cost if pipelined else _CPU_ROW_COST
        return single + (width - 1) * max(0, min(rows, default=usual))
