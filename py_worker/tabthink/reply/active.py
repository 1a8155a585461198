"""The place of the model in use."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from tabthink.errors import TabthinkError
from tabthink.reply.replier import Replier


class SharedLock:
    """Held by one alone, through `async with`; or by many, through `shared`. Waiters are served in order."""

    def __init__(self) -> None:
        self._entry = asyncio.Lock()
        self._sharers = 0
        self._unshared = asyncio.Event()
        self._unshared.set()

    def locked(self) -> bool:
        return self._entry.locked() or self._sharers > 0

    async def __aenter__(self) -> None:
        await self._entry.acquire()
        try:
            await self._unshared.wait()
        except BaseException:
            self._entry.release()
            raise

    async def __aexit__(self, *_: object) -> None:
        self._entry.release()

    @asynccontextmanager
    async def shared(self) -> AsyncIterator[None]:
        async with self._entry:
            self._sharers += 1
            self._unshared.clear()
        try:
            yield
        finally:
            self._sharers -= 1
            if not self._sharers:
                self._unshared.set()


class ActiveReplier:
    """Holds the replier. Replies share `turn`; hold it alone to replace the replier."""

    def __init__(self) -> None:
        self.turn = SharedLock()
        self.replier: Replier | None = None
        #: Called after each `replace`.
        self.watchers: list[Callable[[], None]] = []

    def require(self) -> Replier:
        if self.replier is None:
            raise TabthinkError("not_loaded", "No model is loaded.", "Load one, and wait until it is ready.")
        return self.replier

    def replace(self, replier: Replier | None) -> None:
        """Closes the old replier. Pass None before opening a new model, so that two never share the GPU."""
        if self.replier is not None:
            self.replier.close()
        self.replier = replier
        for watcher in self.watchers:
            watcher()
