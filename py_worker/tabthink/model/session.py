"""The token loop over one engine, and the record of what its cache holds."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncGenerator, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from tabthink.model.failures import not_finite
from tabthink.model.pace import Pace
from tabthink.model.reply import Control
from tabthink.model.sampling import Sampler
from tabthink.ports import NOT_FINITE, Engine

#: Seconds between looks at the stop flag while a chunk is read.
_STOP_POLL = 0.02


@dataclass(slots=True)
class Read:
    """Part of the prompt was read. `cached` tokens of it did not have to be."""

    cached: int


class Session:
    def __init__(self, engine: Engine, pace: Pace) -> None:
        self.engine = engine
        self._pace = pace
        self._cache: list[int] = []

    def forget(self) -> None:
        self._cache.clear()

    async def tokens(
        self, prompt: Sequence[int], limit: int, sampler: Sampler, control: Control
    ) -> AsyncGenerator[int | Read, None]:
        """Up to `limit` tokens that follow `prompt`; fewer once `control.stop` is set."""
        cache, pace = self._cache, self._pace
        # The last token is always fed, for its logits.
        cached = min(_common_length(cache, prompt), len(prompt) - 1)
        del cache[cached:]
        chunks: deque[tuple[asyncio.Future[None], int]] = deque()
        started = time.perf_counter()
        try:
            while (chunks or len(cache) < len(prompt)) and not control.stop:
                while len(chunks) < pace.prefill_depth and len(cache) < len(prompt):
                    chunk = prompt[len(cache) : len(cache) + pace.next_chunk(len(cache))]
                    chunks.append((asyncio.ensure_future(self.engine.prefill(chunk, len(cache))), len(chunk)))
                    cache += chunk
                if (await asyncio.wait([chunks[0][0]], timeout=_STOP_POLL))[0]:
                    work, size = chunks.popleft()
                    work.result()
                    now = time.perf_counter()
                    pace.prefilled(size, now - started)
                    started = now
                    yield Read(cached)
        finally:
            _abandon(work for work, _ in chunks)
        if control.stop:
            return

        flight = deque([asyncio.ensure_future(self.engine.sample(sampler.draw(len(prompt))))])
        fed, end, started = len(prompt), len(prompt) + limit, time.perf_counter()
        try:
            while len(cache) < end and not control.stop:
                while len(flight) < pace.decode_depth and fed + 1 < end:
                    flight.append(asyncio.ensure_future(self.engine.step(fed, sampler.draw(fed + 1))))
                    fed += 1
                token = await flight.popleft()
                if token == NOT_FINITE:
                    raise not_finite()
                cache.append(token)
                now = time.perf_counter()
                pace.stepped(now - started)
                started = now
                yield token
        finally:
            del cache[fed:]
            _abandon(flight)


def _abandon(calls: Iterable[asyncio.Future[Any]]) -> None:
    """The engine finishes these before its next call, and a failure will show there."""
    asyncio.gather(*calls, return_exceptions=True)


def _common_length(a: Sequence[int], b: Sequence[int]) -> int:
    return next(
        (index for index, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), min(len(a), len(b))
    )
