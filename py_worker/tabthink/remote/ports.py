"""What a remote model needs from its surroundings."""

from collections.abc import Callable
from typing import Protocol


class Broken(Exception):
    """The connection failed. A browser reports an answer that lacks CORS headers in the same way."""

    def __init__(self, obstacle: str = "") -> None:
        super().__init__(obstacle)
        #: What is known to have stood in the way, by the name that web/worker/host/server.ts gives it.
        self.obstacle = obstacle


class Exchange(Protocol):
    """One request that has been sent. Any call may raise Broken."""

    async def status(self) -> int: ...

    async def text(self) -> str:
        """The body, or its first few megabytes. It can also be had after `frames` has found none in it."""

    async def frames(self) -> list[str] | None:
        """The data of the SSE frames that the next read completes, which may be none. None at the end."""

    def close(self) -> None:
        """Aborts the request."""


#: Takes the URL, the API key, and a JSON body for a POST. It follows no redirect and sends no cookie.
Fetch = Callable[[str, str | None, str | None], Exchange]
