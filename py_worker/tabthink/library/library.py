"""From a choice of model to its files on disk."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace

from tabthink.errors import TabthinkError
from tabthink.library import backoff
from tabthink.library.address import host_of
from tabthink.library.advice import catalog_for, recommend
from tabthink.library.backoff import Backoff
from tabthink.library.catalog import DEFAULT_HUB, entry_of, same_model
from tabthink.library.download import Download
from tabthink.library.footprint import Footprint
from tabthink.library.lookup import Listed, look_up
from tabthink.library.manifest import Manifest, id_of
from tabthink.library.meter import Meter
from tabthink.library.ports import Disk, DiskFull, Locks, Network, Transient
from tabthink.library.selection import Require
from tabthink.library.store import ROOT, Store, Stored
from tabthink.library.variants import Ask
from tabthink.library.wanted import Wanted, wanted_by
from tabthink.protocol.loading import (
    Checked,
    Choice,
    Loading,
    Models,
    Offer,
    StoredModel,
)
from tabthink.protocol.message import Event

Post = Callable[[Event], None]


def longest_context(manifest: Manifest) -> int | None:
    """That the model was trained for, if it is known."""
    entry = same_model(manifest.model)
    return manifest.context or (entry.counts.context if entry else None)


class Library:
    def __init__(
        self,
        network: Network,
        disk: Disk,
        locks: Locks,
        site: str,
        sleep: Callable[[float], Awaitable[None]] = asyncio.sleep,
        require: Require | None = None,
    ) -> None:
        """`site` is the URL that a relative hub starts at. `require` is the runtime's, where packages load on demand."""
        self._require = require
        self.store = Store(disk)
        self._network = network
        self._locks = locks
        self._site = site
        self._sleep = sleep
        #: Held only so that it is not collected while it runs.
        self._preparing: Awaitable[object] | None = None

    def resolve(self, choice: Choice, browser: Checked) -> Wanted:
        return wanted_by(choice, browser, self._site)

    async def offer(self, wanted: Wanted, *, browse: bool = False) -> Offer:
        """Unless it is to `browse`, it asks the hub only about a model that is neither begun nor in the catalog."""
        stored, entry, ticket = await self._find(wanted), entry_of(wanted.model), wanted.choice.ticket
        is_catalogued = wanted.hub == DEFAULT_HUB and not (stored or browse)
        if entry and is_catalogued and (variant := entry.known(wanted.ask)):
            wanted.room.require(wanted.model, entry.footprint(variant))
            id, size = id_of(wanted.hub, wanted.model, variant), entry.sizes[variant]
            longest = entry.counts.context
            return Offer(id, wanted.model, wanted.hub, wanted.device, size, 0, False, ticket, longest=longest)
        files = None
        if stored is None:
            listed = await self._list(wanted, backoff.LISTING, lambda _: None, with_files=True)
            manifest, files, stored = listed.manifest, listed.files, await self.store.get(listed.manifest.id)
        else:
            manifest = stored.manifest
            wanted.room.require(wanted.model, Footprint(manifest.stored_size))
            if browse:
                # What is stored is still on offer when the hub is out of reach.
                with suppress(TabthinkError):
                    same = replace(wanted, ask=Ask.exactly(wanted.ask.onnx_order, manifest.variant))
                    files = (await self._list(same, (), lambda _: None, with_files=True)).files
        loaded, complete = (stored.loaded, stored.complete) if stored else (0, False)
        offer = Offer(
            manifest.id, manifest.model, wanted.hub, wanted.device, manifest.total, loaded, complete
        )
        kept = manifest.stored_size if manifest.stored_size != manifest.total else None
        return replace(offer, ticket=ticket, kept=kept, files=files, longest=longest_context(manifest))

    async def obtain(self, wanted: Wanted, post: Post, on_listed: Callable[[str], None]) -> Manifest:
        """The stored model, downloaded first if need be. `on_listed` is told the id before any write."""
        stored = await self._find(wanted)
        if stored and stored.complete:
            wanted.room.require(wanted.model, Footprint(stored.manifest.stored_size))
            return await self._labelled(stored.manifest)
        if stored and stored.manifest.variant.format != "onnx":
            # Go on with the download that was begun, and was offered.
            wanted = replace(wanted, ask=Ask.exactly(wanted.ask.onnx_order, stored.manifest.variant))
        post(Loading(f"Looking up {wanted.model} in {host_of(wanted.hub)}", "listing"))
        listed = await self._list(wanted, backoff.LISTING, post)
        return await self._labelled(await self._download(wanted, listed, post, on_listed))

    async def _download(
        self, wanted: Wanted, listed: Listed, post: Post, on_listed: Callable[[str], None]
    ) -> Manifest:
        manifest = listed.manifest
        on_listed(manifest.id)
        meter = Meter(post)
        release = await self._wait_for_lock(manifest, meter, post)
        try:
            stored = await self.store.get(manifest.id)
            if stored and stored.complete and wanted.choice.files is None:
                meter.finish()
                return stored.manifest
            flowing = Loading(f"Fetching {wanted.model} from {host_of(wanted.hub)}", "downloading")
            retries = self._backoff(wanted, backoff.DOWNLOAD, post)
            if self._require:
                # The rewriter is needed next. If it cannot be had, that is reported then.
                self._preparing = asyncio.gather(self._require("graph"), return_exceptions=True)
            download = Download(self._network, self.store, meter, retries, lambda: post(flowing))
            await download.run(manifest, listed.recipes)
            return manifest
        finally:
            release()

    async def delete(self, id: str) -> None:
        # A browser frees the lock of a download that has just been stopped only a moment later.
        for _ in range(10):
            if release := await self._locks.take(f"{ROOT}/{id}"):
                break
            await self._sleep(0.2)
        else:
            raise TabthinkError(
                "model_busy", "Another tab is downloading this model.", "Stop it there first."
            )
        try:
            await self.store.delete(id)
        finally:
            release()

    async def models(self, browser: Checked) -> Models:
        free = await self.store.disk.free()
        event = Models(DEFAULT_HUB, free, catalog_for(browser), recommended=recommend(browser))
        for stored in await self.store.all():
            it = stored.manifest
            sizes, on_disk = (it.total, stored.loaded, stored.complete), sum(stored.sizes.values())
            event.stored.append(StoredModel(it.id, it.model, it.hub, it.label, *sizes, it.weights, on_disk))
        return event

    async def _find(self, wanted: Wanted) -> Stored | None:
        """The best variant that is complete, or else the best that was begun."""
        if wanted.choice.files is not None:
            return None
        ask, found = wanted.ask, []
        for stored in await self.store.all(wanted.hub, wanted.model):
            variant = stored.manifest.variant
            if ask.takes(variant) or ask.takes(replace(variant, dtype=stored.manifest.label)):
                found.append(stored)
        return min(found, key=lambda each: (not each.complete, ask.rank(each.manifest.variant)), default=None)

    async def _list(
        self, wanted: Wanted, delays: tuple[float, ...], post: Post, *, with_files: bool = False
    ) -> Listed:
        if entry := entry_of(wanted.model):
            wanted.room.require(wanted.model, Footprint(min(entry.sizes.values())))
        retries = self._backoff(wanted, delays, post)
        while True:
            try:
                return await look_up(wanted, self._network, self.store, self._require, with_files=with_files)
            except Transient as failure:
                advice = "Check the connection."
                if wanted.hub != DEFAULT_HUB:
                    advice += " Check the model's name too; a mirror on another host must send CORS headers."
                await retries.wait(failure, advice)

    async def _labelled(self, manifest: Manifest) -> Manifest:
        """Notes what a `model.onnx` holds, if that could not be seen before it was stored."""
        if manifest.holds or not manifest.variant.is_unnamed:
            return manifest
        if self._require:
            await self._require("graph")
        from tabthink.formats.onnx.preview import precision_of
        from tabthink.formats.onnx.scan import scan

        # Opening the model will say what is wrong with it.
        with suppress(TabthinkError, DiskFull):
            manifest.holds = precision_of((await scan(self.store.files(manifest), manifest.weights)).model)
            if release := await self._locks.take(f"{ROOT}/{manifest.id}"):
                try:
                    if await self.store.get(manifest.id):
                        await self.store.save(manifest)
                finally:
                    release()
        return manifest

    def _backoff(self, wanted: Wanted, delays: tuple[float, ...], post: Post) -> Backoff:
        return Backoff(host_of(wanted.hub), delays, lambda text: post(Loading(text, "retrying")), self._sleep)

    async def _wait_for_lock(self, manifest: Manifest, meter: Meter, post: Post) -> Callable[[], None]:
        """Shows another tab's download, read off the disk, until that tab finishes, stops or closes."""
        waiting = False
        while (release := await self._locks.take(f"{ROOT}/{manifest.id}")) is None:
            if not waiting:
                waiting = True
                post(Loading("Another tab is downloading this model", "other_tab"))
            if stored := await self.store.get(manifest.id):
                meter.start(stored.manifest, stored.arrived)
            await self._sleep(0.4)
        return release
