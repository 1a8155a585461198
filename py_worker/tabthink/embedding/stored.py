"""The embedding model on the browser's disk."""

from collections.abc import Callable
from dataclasses import dataclass

from tabthink.embedding.model import COMMIT, FILES, NAME, ModelFile
from tabthink.errors import TabthinkError
from tabthink.library.address import host_of
from tabthink.library.backoff import LISTING, Backoff, raise_if_transient
from tabthink.library.ports import Disk, DiskFull, Locks, Network, Sink, Transient
from tabthink.library.store import MAKE_ROOM

FOLDER = "tabthink/embedding-v1"
#: Written last, once every file has its right hash.
_COMPLETE = f"{FOLDER}/complete"
#: Where a model's files are: on the hub, and on the two kinds of static mirror.
_LAYOUTS = (f"resolve/{COMMIT}/", "resolve/main/", "")


@dataclass(slots=True)
class StoredModel:
    network: Network
    disk: Disk
    locks: Locks

    async def is_complete(self) -> bool:
        return await self.disk.size(_COMPLETE) is not None

    async def loaded(self) -> int:
        return sum([await self.disk.size(f"{FOLDER}/{file.path}") or 0 for file in FILES])

    async def delete(self) -> None:
        release = await self._lock()
        try:
            await self.disk.remove(_COMPLETE)
            await self.disk.remove(FOLDER)
        finally:
            release()

    async def download(self, hub: str, progress: Callable[[int], None]) -> None:
        """Goes on from what has arrived. `progress` counts bytes."""
        if await self.is_complete():
            return
        release, done = await self._lock(), 0
        try:
            for file in FILES:
                await self._fetch(hub, file, lambda size, done=done: progress(done + size))  # type: ignore[misc]
                done += file.size
            await self.disk.write(_COMPLETE, COMMIT.encode())
        except DiskFull:
            raise TabthinkError(
                "no_space", "Storage ran out before the embedding model had arrived.", MAKE_ROOM
            ) from None
        finally:
            release()

    async def _lock(self) -> Callable[[], None]:
        if (release := await self.locks.take(FOLDER)) is None:
            raise TabthinkError(
                "embedding_busy", "Another tab is downloading the embedding model.", "Wait for it."
            )
        return release

    async def _fetch(self, hub: str, file: ModelFile, progress: Callable[[int], None]) -> None:
        backoff = Backoff(host_of(hub), LISTING, lambda _: None)
        async with self.disk.append(f"{FOLDER}/{file.path}", hashed=True) as sink:
            while (before := sink.size()) < file.size:
                try:
                    await self._transfer(hub, file, sink, progress)
                except Transient as failure:
                    backoff.failures *= sink.size() <= before
                    await backoff.wait(failure, "What has arrived is kept: try again to go on.")
            digest = await sink.finish()
        if digest != file.sha256:
            await self.disk.remove(f"{FOLDER}/{file.path}")
            message = f"{file.path} from {backoff.host} does not have the right SHA-256, so it was not kept."
            raise TabthinkError("bad_download", message, params={"reason": "spoiled", "file": file.path})

    async def _transfer(self, hub: str, file: ModelFile, sink: Sink, progress: Callable[[int], None]) -> None:
        failure = None
        for layout in _LAYOUTS:
            try:
                return await self._pour(f"{hub}/{NAME}/{layout}{file.path}", file, sink, progress)
            except _Absent:
                continue
            # A mirror may send its 404 without CORS headers, which looks like a dead line.
            except Transient as error:
                failure = failure or error
        host = host_of(hub)
        params: dict[str, str | float] = {"reason": "hub", "host": host, "model": NAME}
        raise failure or TabthinkError(
            "model_not_found", f"{host} has no public model named {NAME}.", params=params
        )

    async def _pour(self, url: str, file: ModelFile, sink: Sink, progress: Callable[[int], None]) -> None:
        async with self.network.request(url, start=sink.size()) as response:
            raise_if_transient(response.head)
            if response.head.status not in (200, 206) or response.head.is_page:
                raise _Absent
            if response.head.status == 200:
                sink.clear()
            while sink.size() <= file.size and await response.pour(sink, file.size):
                progress(sink.size())
        if sink.size() < file.size:
            raise Transient("the connection closed early")


class _Absent(Exception):
    pass
