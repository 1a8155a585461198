"""From a choice of model to its files on disk."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, replace

from tabthink.backends.target import Target
from tabthink.errors import TabthinkError
from tabthink.library import backoff
from tabthink.library.address import Address, address_of, file_path, host_of, hub_url
from tabthink.library.advice import catalog_for, recommend
from tabthink.library.backoff import Backoff
from tabthink.library.catalog import DEFAULT_HUB, entry_of, same_model
from tabthink.library.device import choose_device, onnx_order, room_of, target_of
from tabthink.library.download import Download
from tabthink.library.folders import named_apart
from tabthink.library.footprint import Footprint, Room
from tabthink.library.hub import Repository
from tabthink.library.manifest import FOLDER, Manifest, id_of
from tabthink.library.meter import Meter
from tabthink.library.offers import offered_files
from tabthink.library.ports import Disk, DiskFull, Locks, Network, Transient
from tabthink.library.recipe import Recipe
from tabthink.library.selection import Require, select
from tabthink.library.store import ROOT, Store, Stored
from tabthink.library.variants import Ask, variants_in
from tabthink.model.setup import MAX_CONTEXT, MIN_CONTEXT
from tabthink.protocol.loading import (
    BrowserDevice,
    Checked,
    Choice,
    Loading,
    Models,
    Offer,
    OfferedFile,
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
    ask: Ask
    room: Room

    @property
    def target(self) -> Target:
        return self.room.target


@dataclass(slots=True)
class _Listed:
    manifest: Manifest
    recipes: dict[str, Recipe]
    files: list[OfferedFile] | None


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
        if (context := choice.context) is not None and not MIN_CONTEXT <= context <= MAX_CONTEXT:
            limits = f"between {MIN_CONTEXT} and {MAX_CONTEXT:,}"
            raise TabthinkError(
                "bad_option",
                f"`context` must be {limits} tokens, not {context}.",
                params={"reason": "context", "field": "context", "least": MIN_CONTEXT, "most": MAX_CONTEXT},
            )
        hub = FOLDER if choice.files is not None else hub_url(choice.hub, self._site)
        if hub == FOLDER:
            address = Address((choice.model or "Model")[: 100 if choice.files else None])
        else:
            address = address_of(choice.model)
        device = choose_device(browser, choice.device)
        target = replace(target_of(browser, device), context=context or 0, plain=choice.path == "plain")
        file = file_path(choice.file) if choice.file else address.file
        ask = Ask(onnx_order(target), choice.dtype, address.type, file)
        return Wanted(
            choice, browser, address.model, hub, device, ask, room_of(browser, choice.device, target)
        )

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
        kept = manifest.stored_size if manifest.stored_size != manifest.total else None
        model, total = manifest.model, manifest.total
        return Offer(
            manifest.id,
            model,
            wanted.hub,
            wanted.device,
            total,
            loaded,
            complete,
            ticket,
            kept,
            files,
            longest_context(manifest),
        )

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
        self, wanted: Wanted, listed: _Listed, post: Post, on_listed: Callable[[str], None]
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
    ) -> _Listed:
        if entry := entry_of(wanted.model):
            wanted.room.require(wanted.model, Footprint(min(entry.sizes.values())))
        retries = self._backoff(wanted, delays, post)
        while True:
            try:
                return await self._try_listing(wanted, with_files=with_files)
            except Transient as failure:
                advice = "Check the connection."
                if wanted.hub != DEFAULT_HUB:
                    advice += " Check the model's name too; a mirror on another host must send CORS headers."
                await retries.wait(failure, advice)

    async def _try_listing(self, wanted: Wanted, *, with_files: bool) -> _Listed:
        model, ask, room = wanted.model, wanted.ask, wanted.room
        repository = Repository(self._network, wanted.hub, model)
        await repository.look(ask, wanted.choice.files)
        try:
            selection = await select(model, repository, ask, room, self._require)
        except TabthinkError as error:
            if any(each.may_run and not ask.takes(each) for each in variants_in(repository.paths)):
                # The page then offers to show them.
                error.params |= {"others": model}
            raise
        variant, recipes = selection.variant, selection.recipes
        files = [
            replace(repository.files[path], kept=recipes[path].size if path in recipes else None)
            for path in selection.small + selection.large
        ]
        manifest = Manifest(
            model, wanted.hub, variant.dtype, variant.weights, files, repository.commit, selection.holds
        )
        manifest.context = selection.footprint.trained
        if wanted.hub == FOLDER:
            manifest = await named_apart(manifest, repository, self.store)
        return _Listed(
            manifest, recipes, await offered_files(repository, selection, ask, room) if with_files else None
        )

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
