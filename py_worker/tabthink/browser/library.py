"""The library's ports over fetch, the origin's private file system and Web Locks."""

import asyncio
import json
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Any, Literal, cast

import tabthink_host as host
from pyodide.ffi import JsException, to_js

from tabthink.errors import TabthinkError, network_off
from tabthink.handlers.loading import Loader
from tabthink.library.library import Library
from tabthink.library.ports import CHECKPOINT, DiskFull, Head, Response, Sink, Unreachable
from tabthink.library.recipe import Recipe
from tabthink.model.runtime import Runtime
from tabthink.protocol.codec import decode, encode
from tabthink.protocol.loading import Checked
from tabthink.worker import Worker


@contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except JsException as error:
        if error.name == "Unreachable":
            raise Unreachable(error.message) from None
        if error.name == "NetworkOff":
            raise network_off(error.message) from None
        if error.name == "QuotaExceededError":
            raise DiskFull from None
        message = f"The browser's storage failed ({error.name})."
        advice = "Close this site's other tabs and try again."
        raise TabthinkError("storage_failed", message, advice, details=str(error)) from None


async def _call(promise: Awaitable[Any]) -> Any:
    with _translated():
        return await promise


async def _acquire(promise: Awaitable[Any], give_back: Callable[[Any], object]) -> Any:
    """Awaits something that must be given back, even if the caller is cancelled before it comes."""
    pending = asyncio.ensure_future(_call(promise))
    try:
        return await asyncio.shield(pending)
    except asyncio.CancelledError:
        give_back(await pending)
        raise


class _Response:
    def __init__(self, transfer: Any, head: Head) -> None:
        self._transfer = transfer
        self.head = head

    async def read(self, limit: int) -> bytes:
        return cast(bytes, (await _call(self._transfer.read(limit))).to_bytes())

    async def pour(self, sink: Sink, limit: int) -> bool:
        return bool(await _call(self._transfer.pour(sink, limit)))


class FetchNetwork:
    @asynccontextmanager
    async def request(
        self,
        url: str,
        *,
        method: Literal["GET", "HEAD"] = "GET",
        start: int | None = None,
        length: int | None = None,
    ) -> AsyncIterator[Response]:
        transfer = host.network.request(url, method, start, length)
        try:
            yield _Response(transfer, Head(**json.loads(await _call(transfer.head()))))
        finally:
            transfer.close()


class OpfsDisk:
    async def names(self, folder: str) -> list[str]:
        return cast(list[str], json.loads(await _call(host.disk.names(folder))))

    async def size(self, path: str) -> int | None:
        return cast(int | None, await _call(host.disk.size(path)))

    async def read(self, path: str, offset: int = 0, length: int | None = None) -> bytes | None:
        data = await _call(host.disk.read(path, offset, length))
        return None if data is None else cast(bytes, data.to_bytes())

    async def write(self, path: str, data: bytes) -> None:
        await _acquire(host.disk.write(path, to_js(data)), lambda _: None)

    async def remove(self, path: str) -> None:
        await _acquire(host.disk.remove(path), lambda _: None)

    @asynccontextmanager
    async def append(self, path: str, *, hashed: bool, recipe: Recipe | None = None) -> AsyncIterator[Sink]:
        opening = (
            host.disk.convert(path, path + CHECKPOINT, hashed, json.dumps(encode(recipe)))
            if recipe
            else host.disk.append(path, hashed)
        )
        sink = await _acquire(opening, lambda sink: sink.close())
        try:
            while await _call(sink.catchUp()):
                await asyncio.sleep(0)
            with _translated():
                yield cast(Sink, sink)
        finally:
            sink.close()

    async def free(self) -> int:
        return int(await _call(host.disk.free()))

    async def fits(self, path: str, size: int) -> bool:
        return bool(await _acquire(host.disk.fits(path, size), lambda _: None))


class WebLocks:
    async def take(self, name: str) -> Callable[[], None] | None:
        lock = await _acquire(host.disk.lock(name), lambda release: release and release())
        return cast(Callable[[], None] | None, lock)


async def probe() -> Checked:
    return decode(Checked, json.loads(await host.device.probe()))


def attach(worker: Worker, runtime: Runtime) -> None:
    library = Library(FetchNetwork(), OpfsDisk(), WebLocks(), host.base, require=runtime.require)
    Loader(worker, runtime, library, probe)
