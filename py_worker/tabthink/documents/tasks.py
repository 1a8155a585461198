"""Long work that shares a thread with the rest of the worker, and that Stop ends at once by cancelling it."""

import asyncio
import time
from collections.abc import Awaitable, Iterable
from contextlib import aclosing
from typing import TypeVar

from tabthink.reply.accumulator import Accumulator
from tabthink.reply.replier import Replier
from tabthink.reply.request import Control, Request

T = TypeVar("T")

#: Seconds of computing before other work has its turn.
_TURN = 0.03
#: A real pause. After `sleep(0)`, a browser's worker goes on with this work for seconds before its timers get to run.
_PAUSE = 0.004
_turn_ends = 0.0


async def take_turns() -> None:
    """Call this often in a long loop. It waits only when the turn is used up, since waiting is slow in a browser."""
    global _turn_ends
    if time.monotonic() > _turn_ends:
        await asyncio.sleep(_PAUSE)
        _turn_ends = time.monotonic() + _TURN


async def together(works: Iterable[Awaitable[T]]) -> list[T]:
    """As `asyncio.gather`, but the first failure cancels the rest."""
    tasks = [asyncio.ensure_future(work) for work in works]
    try:
        return await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()


async def reply_to(request: Request, replier: Replier) -> Accumulator:
    """A whole reply. Cancelling this stops the model."""
    written, control = Accumulator(), Control()
    request.joined = True
    try:
        async with aclosing(replier.generate(request, control)) as pieces:
            async for piece in pieces:
                written.add(piece)
    finally:
        control.stop = "interrupted"
    return written
