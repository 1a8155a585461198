"""Several replies' pieces as one stream."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Sequence

from tabthink.reply.pieces import Piece


async def merged(replies: Sequence[AsyncIterator[Piece]]) -> AsyncGenerator[tuple[int, Piece], None]:
    """Each piece as it comes, with the index of its reply. The first failure is raised, and ends all reading."""
    arrivals: asyncio.Queue[tuple[int, Piece] | Exception | None] = asyncio.Queue()

    async def read(index: int) -> None:
        try:
            async for piece in replies[index]:
                arrivals.put_nowait((index, piece))
        except Exception as error:
            arrivals.put_nowait(error)
        arrivals.put_nowait(None)

    readers = [asyncio.create_task(read(index)) for index in range(len(replies))]
    try:
        for _ in readers:
            while (arrival := await arrivals.get()) is not None:
                if isinstance(arrival, Exception):
                    raise arrival
                yield arrival
    finally:
        for reader in readers:
            reader.cancel()
