"""Lets the cache rewind and fork a model whose state cannot be cut back, such as LFM2's convolutions."""

import asyncio
from collections.abc import Awaitable, Sequence
from typing import Any, TypeVar

from tabthink.engine.port import Engine, Row, Scored

T = TypeVar("T")
#: The plain path gives logits for every position of a chunk, so chunks stay short.
_CHUNK = 64


class RecomputingEngine:
    """Wraps an engine of the plain path that can only go on from a slot's end, or start the slot afresh."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self.abilities, self.notes = engine.abilities, engine.notes
        #: What each slot is meant to hold.
        self._tokens: dict[int, list[int]] = {}
        #: The slots that do hold it. The others are empty until they are next fed.
        self._current: set[int] = set()

    def grow(self, pages: int) -> Awaitable[bool]:
        return self._engine.grow(pages)

    def arrange(self, slot: int, pages: Sequence[int], source: int, length: int) -> None:
        tokens = self._tokens.get(source, [])
        if source != slot or length != len(tokens):
            self._tokens[slot] = tokens[:length]
            self._current.discard(slot)
            self._engine.arrange(slot, pages, slot, 0)

    def prefill(self, slot: int, ids: Sequence[int], position: int) -> Awaitable[None]:
        earlier = self._catch_up(slot, ids, position)
        return _after(earlier, self._engine.prefill(slot, ids, position))

    def step(self, rows: Sequence[Row]) -> Awaitable[list[int | Scored]]:
        (row,) = rows
        earlier = self._catch_up(row.slot, [row.token], row.position)
        return _after(earlier, self._engine.step(rows))

    def abandon(self) -> None:
        """The plain path's chunks run to their end."""

    def enable_batching(self) -> None:
        """The plain path takes one row."""

    def close(self) -> None:
        self._engine.close()

    def _catch_up(self, slot: int, ids: Sequence[int], position: int) -> list[Awaitable[None]]:
        """Brings the slot to `position`, and notes that `ids` are about to follow."""
        self.arrange(slot, [], slot, position)
        tokens = self._tokens.setdefault(slot, [])
        starts = () if slot in self._current else range(0, position, _CHUNK)
        calls = [self._engine.prefill(slot, tokens[start : start + _CHUNK], start) for start in starts]
        tokens += ids
        self._current.add(slot)
        return calls


async def _after(earlier: list[Awaitable[None]], last: Awaitable[T]) -> T:
    results: list[Any] = await asyncio.gather(*earlier, last)
    result: T = results[-1]
    return result
