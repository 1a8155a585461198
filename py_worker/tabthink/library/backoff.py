"""When to try a request again."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from tabthink.errors import TabthinkError
from tabthink.library.ports import Head, Transient

#: Seconds between tries. Someone is waiting for a listing, while a download runs unattended.
LISTING = (0.5, 1, 2, 4)
DOWNLOAD = (0.5, 1, 2, 4, 8, 15, 30, 30, 30)
LONGEST_WAIT = 300


def raise_if_transient(head: Head) -> None:
    if head.status in (408, 429) or (head.status >= 500 and head.status != 501):
        wait = head.headers.get("retry-after", "")
        raise Transient(f"it answered {head.status}", int(wait) if wait.isdecimal() else 0)


@dataclass(slots=True)
class Backoff:
    host: str
    delays: Sequence[float]
    #: Told of each wait, in a sentence.
    on_wait: Callable[[str], None]
    sleep: Callable[[float], Awaitable[None]] = asyncio.sleep
    failures: int = 0

    async def wait(self, failure: Transient, advice: str) -> None:
        """Sleeps until the next try, or raises `network` when no try is left."""
        if self.failures >= len(self.delays):
            raise TabthinkError(
                "network",
                f"Could not fetch from {self.host}: {failure}.",
                advice,
                params={"reason": "host", "host": self.host},
            )
        delay = max(self.delays[self.failures], min(failure.wait, LONGEST_WAIT))
        self.failures += 1
        self.on_wait(f"Trouble with {self.host}: {failure}. Trying again in {delay:g} s.")
        await self.sleep(delay)
