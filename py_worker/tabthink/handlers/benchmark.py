"""benchmark and stop_benchmark."""

from collections.abc import Awaitable, Callable

from tabthink.errors import TabthinkError
from tabthink.model.benchmark import agreement, count_speeds, speeds
from tabthink.model.model import Model
from tabthink.protocol.benchmark import Benchmark, Figure, Measured, Measuring, StopBenchmark
from tabthink.reply.request import Control
from tabthink.worker import Worker


class Benchmarks:
    def __init__(self, worker: Worker, profile: Callable[[], Awaitable[list[Figure]]]) -> None:
        """`profile` tells where a token's time goes, and may spoil the cache."""
        self._worker, self._profile = worker, profile
        self._control = Control()
        worker.on(Benchmark, self._measure)
        worker.on(StopBenchmark, self._stop)

    async def _measure(self, _: Benchmark) -> None:
        active, post, figures = self._worker.active, self._worker.post, []
        self._stop(None)
        control = self._control = Control()
        async with active.turn:
            if not isinstance(model := active.require(), Model):
                raise TabthinkError(
                    "not_local", "The benchmark measures a model on this device.", "Load one first."
                )
            # The profile and the comparison of the paths count as a step each.
            steps = count_speeds(model) + 2
            post(Measuring([]))
            async for figure in speeds(model, control):
                if control.stop:
                    break
                figures.append(figure)
                post(Measuring(figures, len(figures) / steps))
            if figures and not control.stop:
                model.forget()
                figures += await self._profile()
                post(Measuring(figures, 1 - 1 / steps))
            post(Measured(figures, await agreement(model, control)))

    def _stop(self, _: object) -> None:
        self._control.stop = "interrupted"
