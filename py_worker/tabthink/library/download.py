"""Brings a manifest's files to the disk: resumed, retried and verified."""

from collections.abc import Callable, Mapping
from functools import partial

from tabthink.errors import TabthinkError
from tabthink.library.backoff import Backoff, raise_if_transient
from tabthink.library.contents import fault_in
from tabthink.library.manifest import Manifest, RemoteFile
from tabthink.library.meter import Meter
from tabthink.library.ports import CHECKPOINT, DiskFull, Head, Network, Sink, Transient
from tabthink.library.recipe import Recipe
from tabthink.library.remote import refusal
from tabthink.library.sizes import in_words
from tabthink.library.store import MAKE_ROOM, Store


class _Spoiled(Exception):
    """The bytes on disk are not the file's. The argument follows the file's name in a sentence."""


class Download:
    """Cancel `run` to pause: all that has arrived stays on disk."""

    def __init__(
        self, network: Network, store: Store, meter: Meter, backoff: Backoff, on_flow: Callable[[], None]
    ) -> None:
        """`on_flow` is called at the start, and when bytes come again after a failure."""
        self._network = network
        self._store = store
        self._meter = meter
        self._backoff = backoff
        self._on_flow = on_flow

    async def run(self, manifest: Manifest, recipes: Mapping[str, Recipe]) -> None:
        try:
            stored = await self._store.begin(manifest)
            self._on_flow()
            self._meter.start(manifest, stored.arrived)
            for file in manifest.files:
                if not file.verified:
                    await self._fetch(manifest, file, recipes.get(file.path))
                    file.verified = True
                    await self._store.save(manifest)
                    if file.kept:
                        await self._store.disk.remove(
                            self._store.files(manifest).locate(file.path) + CHECKPOINT
                        )
                self._meter.done(file.path)
        except DiskFull:
            size = in_words(manifest.stored_size)
            message = f"Storage ran out before all {size} of {manifest.model} had arrived."
            raise TabthinkError("no_space", message, MAKE_ROOM) from None

    async def _fetch(self, manifest: Manifest, file: RemoteFile, recipe: Recipe | None) -> None:
        files, disk = self._store.files(manifest), self._store.disk
        place = files.locate(file.path)
        try:
            async with disk.append(place, hashed=bool(file.sha256), recipe=recipe) as sink:
                while sink.size() < file.size:
                    try:
                        await self._transfer(file, sink)
                    except Transient as failure:
                        await self._backoff.wait(failure, "What has arrived is kept: load again to go on.")
                if sink.size() > file.size:
                    raise _Spoiled("is longer than it was listed")
                digest = await sink.finish()
                if file.sha256 and digest != file.sha256.lower():
                    raise _Spoiled("does not have the SHA-256 that was listed")
            if fault := await fault_in(file.path, file.stored_size, partial(files.read, file.path)):
                raise _Spoiled(fault)
        except _Spoiled as fault:
            await self._store.discard(manifest, file.path)
            message = f"{file.path} from {self._backoff.host} {fault}, so it was not kept."
            raise TabthinkError(
                "bad_download", message, "Try again.", params={"reason": "spoiled", "file": file.path}
            ) from None

    async def _transfer(self, file: RemoteFile, sink: Sink) -> None:
        """One request. It starts at the listed URL each time, since the CDN's signed ones expire."""
        start = sink.size()
        async with self._network.request(file.url, start=start) as response:
            head = response.head
            self._check(file, head, start)
            if head.status == 200:
                sink.clear()
            more = True
            while more and sink.size() <= file.size:
                try:
                    more = await response.pour(sink, file.size)
                finally:
                    if self._meter.advance(file.path, sink.size()) and self._backoff.failures:
                        self._backoff.failures = 0
                        self._on_flow()
        if sink.size() < file.size:
            # A browser reports a body that is cut short of its length, so this one was whole.
            if head.status == 200 and head.length is not None:
                raise _Spoiled("is shorter than it was listed")
            if head.status == 200 or sink.size() == start:
                raise Transient("the connection closed early")

    def _check(self, file: RemoteFile, head: Head, start: int) -> None:
        """Refuses an answer before it can spoil the bytes that are already there."""
        raise_if_transient(head)
        if head.status == 416 or (file.modified or "") not in (
            "",
            head.headers.get("last-modified", file.modified),
        ):
            raise _Spoiled("changed while it was being fetched")
        if head.status == 206:
            fitting = head.headers.get("content-range", f"bytes {start}-").startswith(f"bytes {start}-")
        else:
            fitting = head.status == 200 and (start == 0 or head.length in (None, file.size))
        if head.is_page or not fitting:
            raise refusal(self._backoff.host, file.path, head.status)
