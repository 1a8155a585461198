"""What the library needs from its surroundings: a network, a disk and locks.

Any call may be cancelled: an adapter then stops the work that it started.
"""

from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import Literal, Protocol

from tabthink.library.recipe import Recipe

CHECKPOINT = ".checkpoint"


class Transient(Exception):
    """A failure that may pass, in words. `wait` is how many seconds the other side asked for."""

    def __init__(self, why: str, wait: float = 0.0) -> None:
        super().__init__(why)
        self.wait = wait


class Unreachable(Transient):
    """No answer came. A browser reports an answer that lacks CORS headers in the same way."""


class DiskFull(Exception):
    """A write went past the quota."""


@dataclass(slots=True)
class Head:
    status: int
    #: Those that the browser shows, named in lower case.
    headers: dict[str, str]

    @property
    def length(self) -> int | None:
        text = self.headers.get("content-length", "")
        return int(text) if text.isdecimal() else None

    @property
    def is_page(self) -> bool:
        """A sign-in page, or a site's answer to every path that it does not know."""
        return self.headers.get("content-type", "").startswith("text/html")


class Sink(Protocol):
    """A file that grows at its end. With a recipe, it holds what that makes of the bytes."""

    def size(self) -> int:
        """Of the bytes that it has taken in."""

    def clear(self) -> None: ...

    async def finish(self) -> str | None:
        """Waits until all is written. Gives the SHA-256 of the bytes taken in, if it was opened as `hashed`."""


class Response(Protocol):
    head: Head

    async def read(self, limit: int) -> bytes:
        """The body, cut a little after `limit` bytes."""

    async def pour(self, sink: Sink, limit: int) -> bool:
        """Appends what arrives in the next moment, stopping once the sink holds more than `limit` bytes.

        False at the end of the body.
        """


class Network(Protocol):
    def request(
        self,
        url: str,
        *,
        method: Literal["GET", "HEAD"] = "GET",
        start: int | None = None,
        length: int | None = None,
    ) -> AbstractAsyncContextManager[Response]:
        """Asks for the bytes from `start` on, or for `length` of them, and follows redirects.

        A connection that fails or falls silent raises Unreachable. One that the user has forbidden raises the error
        `network_off`, which ends the work: it is not tried again.
        """


class Disk(Protocol):
    """Files by their paths from the root. Folders appear as they are needed."""

    async def names(self, folder: str) -> list[str]: ...

    async def size(self, path: str) -> int | None: ...

    async def read(self, path: str, offset: int = 0, length: int | None = None) -> bytes | None: ...

    async def write(self, path: str, data: bytes) -> None:
        """Replaces the file. In some browsers, a crash in that moment leaves it torn."""

    async def remove(self, path: str) -> None:
        """Removes a file or a folder, if it is there."""

    def append(
        self, path: str, *, hashed: bool, recipe: Recipe | None = None
    ) -> AbstractAsyncContextManager[Sink]:
        """With a recipe, the file at `path` + CHECKPOINT notes where to go on from."""

    async def free(self) -> int:
        """The browser's estimate, which may be too high."""

    async def fits(self, path: str, size: int) -> bool:
        """Tries whether a scratch file at `path` can grow to `size`."""


class Locks(Protocol):
    async def take(self, name: str) -> Callable[[], None] | None:
        """Gives the function that releases the lock, or None if some tab holds it."""
