"""The token loop over one engine, and the record of what its cache holds."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncGenerator, Iterable, Sequence
from contextlib import aclosing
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
        async with aclosing(self._read(prompt, control)) as reads:
            async for read in reads:
                yield read
        if control.stop:
            return

        flight = deque([asyncio.ensure_future(self.engine.sample(sampler.draw(len(prompt))))])
        fed, end, started = len(prompt), len(prompt) + limit, time.perf_counter()
        try:
            while len(cache) < end and not control.stop:
                while len(flight) < pace.depth(1) and fed + 1 < end:
                    flight.append(asyncio.ensure_future(self.engine.step(fed, sampler.draw(fed + 1))))
                    fed += 1
                token = await flight.popleft()
                if token == NOT_FINITE:
                    raise not_finite()
                cache.append(token)
                pace.stepped(len(cache) - len(prompt), time.perf_counter() - started)
                yield token
        finally:
            del cache[fed:]
            _abandon(flight)

    async def _read(self, prompt: Sequence[int], control: Control) -> AsyncGenerator[Read, None]:
        """Feeds what the cache lacks of `prompt`. A stop does not wait for the chunks in flight."""
        cache, pace = self._cache, self._pace
        # The last token is always fed, for its logits.
        cached = min(_common_length(cache, prompt), len(prompt) - 1)
        del cache[cached:]
        flight: deque[asyncio.Future[None]] = deque()
        ends, started = deque[int](), time.perf_counter()
        try:
            while (flight or len(cache) < len(prompt)) and not control.stop:
                size = pace.next_chunk(len(cache), len(prompt) - cached)
                if len(flight) < pace.depth(size) and (chunk := prompt[len(cache) : len(cache) + size]):
                    flight.append(asyncio.ensure_future(self.engine.prefill(chunk, len(cache))))
                    cache += chunk
                    ends.append(len(cache))
                elif flight[0].done() or (await asyncio.wait([flight[0]], timeout=_STOP_POLL))[0]:
                    flight.popleft().result()
                    if (count := ends.popleft() - cached) > 1 and size > 1:
                        pace.prefilled(count, time.perf_counter() - started)
                    yield Read(cached)
        finally:
            _abandon(flight)


def _abandon(calls: Iterable[asyncio.Future[Any]]) -> None:
    """The engine finishes these before its next call, and a failure will show there."""
    asyncio.gather(*calls, return_exceptions=True)


def _common_length(a: Sequence[int], b: Sequence[int]) -> int:
    return next(
        (index for index, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), min(len(a), len(b))
    )
