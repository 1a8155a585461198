"""Admits sequences, runs them, and ends each exactly once, even if the engine fails or is replaced."""

import asyncio
from collections.abc import Awaitable, Callable

from tabthink.engine.failures import engine_closed, engine_failure, not_finite
from tabthink.errors import TabthinkError
from tabthink.generate.pipeline import Pipeline
from tabthink.generate.sequence import Sequence

#: Seconds between polls of the stop flags, while the engine has not answered.
_TICK = 0.02
#: Seconds without an answer after which the engine counts as stuck: normally, and if no sequence awaits the call.
STALL, ABANDONED_STALL = 600.0, 15.0
_START_LIMIT = 600
#: Waking a reader costs more than a token does in Pyodide, so a fast GPU's tokens are handed over in bursts.
_BURST_SECONDS = 0.015


class Scheduler:
    """Nothing here awaits but `_start_engine`: it all happens in `_advance`, which runs after every event."""

    def __init__(
        self,
        pipeline: Pipeline,
        *,
        restart: Callable[[], Awaitable[Pipeline]] | None = None,
        avoids: Callable[[TabthinkError], bool] = lambda _: False,
    ) -> None:
        """`restart` gives a new engine. `avoids` returns True if a restart avoids the given error."""
        self.stall = STALL
        self._restart, self._avoids = restart, avoids
        #: In order of arrival. Those that are not running wait for a slot.
        self.sequences: list[Sequence] = []
        self.pipeline: Pipeline | None = None
        self._starting: asyncio.Task[None] | None = None
        self._timer: asyncio.TimerHandle | None = None
        #: Counted in ticks, and not read from a clock, so that a laptop's sleep is no stall.
        self._quiet_seconds = 0.0
        #: Sequences that have been retried once after a lost device.
        self._retried: set[Sequence] = set()
        self._next_burst = 0.0
        self._adopt(pipeline)

    def submit(self, sequence: Sequence) -> None:
        self.sequences.append(sequence)
        sequence.poll()
        # Not at once, so that sequences which are submitted together start together.
        asyncio.get_running_loop().call_soon(self._advance)

    def forget(self) -> None:
        """Empties the cache of all but the running sequences."""
        self._remove_ended()
        if self.pipeline:
            self.pipeline.cache.forget()

    def close(self) -> None:
        """Fails every sequence, and frees the engine. The next one starts another."""
        self._fail(self.sequences, engine_closed())
        if self._starting:
            self._starting.cancel()
        self._drop_engine()

    def hand_over(self) -> Pipeline | None:
        """Gives up the engine, with its cache emptied, to another scheduler. None if it has failed."""
        self.forget()
        pipeline, self.pipeline = self.pipeline, None
        return pipeline

    def _adopt(self, pipeline: Pipeline) -> None:
        self.pipeline, pipeline.on_answer, self._quiet_seconds = pipeline, self._on_answer, 0

    def _on_answer(self) -> None:
        self._quiet_seconds = 0
        self._advance()

    def _advance(self) -> None:
        try:
            if self.pipeline and (broken := self.pipeline.receive()):
                if self._avoids(error := not_finite()):
                    self._drop_engine()
                else:
                    self._fail(broken, error)
            self._remove_ended()
            if self.pipeline:
                self._schedule(self.pipeline)
        except Exception as error:
            self._recover(error)
            asyncio.get_running_loop().call_soon(self._advance)
            return
        self._wake_readers()
        if self.sequences and not self.pipeline and not self._starting:
            self._starting = asyncio.create_task(self._start_engine())
            self._starting.add_done_callback(self._on_started)
        if not self._timer and (self.sequences or (self.pipeline and self.pipeline.busy)):
            self._timer = asyncio.get_running_loop().call_later(_TICK, self._tick)

    def _wake_readers(self) -> None:
        now = asyncio.get_running_loop().time()
        if due := now >= self._next_burst or not (self.pipeline and self.pipeline.pace.pipelined):
            self._next_burst = now + _BURST_SECONDS
        for sequence in self.sequences:
            if due or sequence.count == 1:
                sequence.listener.flush()

    def _remove_ended(self) -> None:
        """Polls the stop flags, and releases the slots of the sequences that have ended."""
        for sequence in self.sequences.copy():
            sequence.poll()
            if sequence.ended:
                self.sequences.remove(sequence)
                self._retried.discard(sequence)
                if self.pipeline and sequence.slot:
                    self.pipeline.release(sequence)

    def _schedule(self, pipeline: Pipeline) -> None:
        self._admit(pipeline)
        pipeline.send()
        while not pipeline.busy and any(not sequence.ended for sequence in self.sequences):
            if not self._admit(pipeline):
                # The pool is full, and all wait for a page. The newest is preempted, and prefilled again later.
                if len(pipeline.running) < 2:
                    raise engine_failure("The cache is out of memory: it cannot grow to hold one reply.")
                pipeline.release(next(reversed(pipeline.running)))
            pipeline.send()

    def _admit(self, pipeline: Pipeline) -> bool:
        """Gives out slots in order of arrival, as far as there is room. True if it gave any."""
        before = len(pipeline.running)
        for sequence in self.sequences:
            if not (sequence.slot or pipeline.awaits_shared_prefill(sequence) or pipeline.admit(sequence)):
                break
        return len(pipeline.running) > before

    def _tick(self) -> None:
        self._timer, pipeline = None, self.pipeline
        self._quiet_seconds = self._quiet_seconds + _TICK if pipeline and pipeline.busy else 0
        if pipeline and pipeline.busy:
            stuck = pipeline.calls[0].awaited_by if pipeline.calls else self.sequences
            if self._quiet_seconds > (self.stall if stuck else min(self.stall, ABANDONED_STALL)):
                for sequence in stuck:
                    sequence.end("timeout")
                self._drop_engine()
        self._advance()

    def _recover(self, error: Exception) -> None:
        """After an engine failure, fails the running sequences. Those that were waiting go on with a new engine."""
        pipeline = self.pipeline
        affected = list(pipeline.running) if pipeline else []
        self._drop_engine()
        if isinstance(error, TabthinkError) and self._avoids(error):
            return
        affected = affected or self.sequences[:1]
        if isinstance(error, TabthinkError) and error.code == "device_lost":
            # A reply that has no token yet is retried once, silently.
            unharmed = {sequence for sequence in affected if not sequence.count} - self._retried
            self._retried |= unharmed
            affected = [sequence for sequence in affected if sequence not in unharmed]
        self._fail(affected, error)

    def _fail(self, sequences: list[Sequence], error: Exception) -> None:
        for sequence in sequences:
            sequence.end(error)

    def _drop_engine(self) -> None:
        if self.pipeline:
            self.pipeline.close()
            self.pipeline = None

    async def _start_engine(self) -> None:
        try:
            if self._restart is None:
                raise engine_closed()
            async with asyncio.timeout(_START_LIMIT):
                self._adopt(await self._restart())
        except TimeoutError:
            for sequence in self.sequences:
                sequence.end("timeout")
        except Exception as error:
            self._fail(self.sequences, error)

    def _on_started(self, _: object) -> None:
        self._starting = None
        self._advance()
