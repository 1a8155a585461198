"""From a choice of model to its files on disk."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace

from tabthink.backends.target import Target
from tabthink.errors import TabthinkError
from tabthink.library import backoff
from tabthink.library.address import host_of, hub_url, model_name
from tabthink.library.advice import catalog_for, recommend
from tabthink.library.backoff import Backoff
from tabthink.library.catalog import DEFAULT_HUB, entry_of
from tabthink.library.device import choose_device, dtypes_for, require_fit, target_of
from tabthink.library.download import Download
from tabthink.library.folders import named_apart
from tabthink.library.hub import Repository, Require
from tabthink.library.manifest import FOLDER, Manifest, id_of
from tabthink.library.meter import Meter
from tabthink.library.ports import Disk, Locks, Network
from tabthink.library.store import ROOT, Store, Stored
from tabthink.model.setup import MAX_CONTEXT, MIN_CONTEXT
from tabthink.protocol.loading import (
    BrowserDevice,
    Checked,
    Choice,
    Dtype,
    Loading,
    Models,
    Offer,
    StoredModel,
)
from tabthink.protocol.message import Event

Post = Callable[[Event], None]


@dataclass(slots=True)
class Wanted:
    """A choice with its blanks filled in for this browser."""

    choice: Choice
    browser: Checked
    model: str
    hub: str
    device: BrowserDevice
    target: Target
    dtypes: list[Dtype]

    def require_fit(self, size: int) -> None:
        require_fit(self.model, size, self.browser, self.choice.device)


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
        if (context := choice.context) is not None and not MIN_CONTEXT <= context <= MAX_CONTEXT:
            limits = f"between {MIN_CONTEXT} and {MAX_CONTEXT:,}"
            raise TabthinkError(
                "bad_option",
                f"`context` must be {limits} tokens, not {context}.",
                params={"reason": "context", "field": "context", "least": MIN_CONTEXT, "most": MAX_CONTEXT},
            )
        hub = FOLDER if choice.files is not None else hub_url(choice.hub, self._site)
        model = (
            (choice.model or "Model")[: 100 if choice.files else None]
            if hub == FOLDER
            else model_name(choice.model)
        )
        device = choose_device(browser, choice.device)
        target = replace(target_of(browser, device), context=context or 0, plain=choice.path == "plain")
        dtypes = [choice.dtype] if choice.dtype else dtypes_for(target)
        return Wanted(choice, browser, model, hub, device, target, dtypes)

    async def offer(self, wanted: Wanted) -> Offer:
        """Asks the hub only about a model that is neither stored, wholly or in part, nor in the catalog."""
        model, entry, dtype = wanted.model, entry_of(wanted.model), wanted.dtypes[0]
        if stored := await self._find(wanted):
            manifest = stored.manifest
            dtype, total = manifest.dtype, manifest.total
        elif entry and wanted.hub == DEFAULT_HUB and dtype in entry.sizes:
            total = entry.sizes[dtype]
        else:
            manifest = await self._list(wanted, lambda _: None)
            model, dtype, total = manifest.model, manifest.dtype, manifest.total
            stored = await self.store.get(manifest.id)
        loaded, complete = (stored.loaded, stored.complete) if stored else (0, False)
        wanted.require_fit(total)
        id = id_of(wanted.hub, model, dtype)
        return Offer(id, model, wanted.hub, wanted.device, total, loaded, complete, wanted.choice.ticket)

    async def obtain(self, wanted: Wanted, post: Post, on_listed: Callable[[str], None]) -> Manifest:
        """The stored model, downloaded first if need be. `on_listed` is told the id before any write."""
        stored = await self._find(wanted)
        if stored and stored.complete:
            wanted.require_fit(stored.manifest.total)
            return stored.manifest
        host = host_of(wanted.hub)
        post(Loading(f"Looking up {wanted.model} in {host}", "listing"))
        manifest = await self._list(wanted, post)
        wanted.require_fit(manifest.total)
        on_listed(manifest.id)
        meter = Meter(post)
        release = await self._wait_for_lock(manifest, meter, post)
        try:
            stored = await self.store.get(manifest.id)
            if stored and stored.complete and wanted.choice.files is None:
                meter.finish()
                return stored.manifest
            flowing = Loading(f"Fetching {wanted.model} from {host}", "downloading")
            retries = self._backoff(wanted, backoff.DOWNLOAD, post)
            if self._require:
                # The rewriter is needed next. If it cannot be had, that is reported then.
                self._preparing = asyncio.gather(self._require("graph"), return_exceptions=True)
            await Download(self._network, self.store, meter, retries, lambda: post(flowing)).run(manifest)
            return manifest
        finally:
            release()

    async def delete(self, id: str) -> None:
        if (release := await self._locks.take(f"{ROOT}/{id}")) is None:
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
            event.stored.append(
                StoredModel(it.id, it.model, it.hub, it.dtype, it.total, stored.loaded, stored.complete)
            )
        return event

    async def _find(self, wanted: Wanted) -> Stored | None:
        """The best precision that is complete, or else the best that was begun."""
        begun = None
        for dtype in wanted.dtypes if wanted.choice.files is None else ():
            stored = await self.store.get(id_of(wanted.hub, wanted.model, dtype))
            if stored and stored.complete:
                return stored
            begun = begun or stored
        return begun

    async def _list(self, wanted: Wanted, post: Post) -> Manifest:
        if entry := entry_of(wanted.model):
            wanted.require_fit(min(entry.sizes.values()))
        repository = Repository(self._network, wanted.hub, wanted.model, wanted.dtypes, self._require)
        manifest = await repository.manifest(
            self._backoff(wanted, backoff.LISTING, post), wanted.choice.files
        )
        return await named_apart(manifest, self.store, self._network) if wanted.hub == FOLDER else manifest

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
                meter.start(stored.manifest, stored.sizes)
            await self._sleep(0.4)
        return release
