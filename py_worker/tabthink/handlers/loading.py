"""check, load, and the commands that manage stored models."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from tabthink.library.device import cautions_of, explain_choice, require_webgpu, setup_of
from tabthink.library.library import Library, longest_context
from tabthink.library.manifest import Manifest
from tabthink.library.wanted import Wanted
from tabthink.model.model import Model
from tabthink.model.runtime import Runtime
from tabthink.model.setup import Setup
from tabthink.protocol.conversation import ChatFailure
from tabthink.protocol.loading import (
    Check,
    Checked,
    DeleteModel,
    KeepModel,
    ListModels,
    Load,
    Loading,
    LoadStopped,
    Ready,
    StopLoad,
    Survey,
    Unloaded,
)
from tabthink.protocol.message import answer
from tabthink.worker import Worker


@dataclass(slots=True)
class _Open:
    wanted: Wanted
    manifest: Manifest
    setup: Setup
    model: Model


class Loader:
    """The model in use goes on answering while the next one downloads."""

    def __init__(
        self, worker: Worker, runtime: Runtime, library: Library, probe: Callable[[], Awaitable[Checked]]
    ) -> None:
        self._worker = worker
        self._runtime = runtime
        self._library = library
        self._probe = probe
        self._open: _Open | None = None
        #: The newest load until it starts to open its model, which cannot be stopped; and that model's id.
        self._load: asyncio.Task[object] | None = None
        self._load_id: str | None = None
        self._opening: str | None = None
        #: The deletions that wait for replies to end, and their models' ids.
        self._deletions: dict[asyncio.Task[object] | None, str] = {}
        self._ticket: int | None = None
        self._survey: asyncio.Task[object] | None = None
        worker.active.watchers.append(self._notice_unload)
        worker.on(Check, self._check)
        worker.on(Survey, self._offer)
        worker.on(Load, self._load_model)
        worker.on(StopLoad, self._stop)
        worker.on(ListModels, self._list)
        worker.on(DeleteModel, self._delete)
        worker.on(KeepModel, self._keep)

    async def _check(self, _: Check) -> None:
        browser = await self._probe()
        self._worker.post(browser)
        require_webgpu(browser)

    async def _offer(self, command: Survey) -> None:
        if self._survey is not None:
            self._survey.cancel()
        self._survey = asyncio.current_task()
        wanted = self._library.resolve(command, await self._probe())
        self._worker.post(answer(await self._library.offer(wanted, browse=bool(command.browse))))

    async def _load_model(self, command: Load) -> None:
        previous, self._load, self._load_id = self._load, asyncio.current_task(), None
        active, post, this = self._worker.active, self._worker.post, self._load
        try:
            await _end(previous)
            wanted = self._library.resolve(command, await self._probe())
            manifest = await self._library.obtain(wanted, post, self._note_id)
            self._note_id(manifest.id)
            setup = setup_of(manifest.model, manifest.weights, wanted.target)
            if active.turn.locked():
                post(Loading("Waiting for the model in use to finish", "queued"))
            async with active.turn:
                self._load, self._opening = None, manifest.id
                try:
                    await self._replace(wanted, manifest, setup)
                finally:
                    self._opening = None
                self._ticket = command.ticket
                self._announce(answer)
        finally:
            if self._load is this:
                self._load = None

    def _note_id(self, id: str) -> None:
        self._load_id = id

    async def _replace(self, wanted: Wanted, manifest: Manifest, setup: Setup) -> None:
        active, post = self._worker.active, self._worker.post
        if self._open is None or (self._open.manifest, self._open.setup) != (manifest, setup):
            post(Loading("Starting the model", "opening"))
            if active.replier is not None:
                active.replace(None)
            model = await Model.open(
                self._library.store.files(manifest),
                self._runtime,
                setup,
                on_stage=lambda stage: post(Loading(stage, "opening")),
                on_change=self._announce,
            )
            self._open = _Open(wanted, manifest, setup, model)
            active.replace(model)

    def _announce(self, mark: Callable[[Ready], Ready] = lambda event: event) -> None:
        if self._open is None:
            return
        wanted, manifest, status = self._open.wanted, self._open.manifest, self._open.model.status
        notes = explain_choice(wanted.choice.device, wanted.device)
        if manifest.commit:
            notes["commit"] = manifest.commit
        hashed = any(file.sha256 for file in manifest.files)
        notes["download"] = "verified by SHA-256" if hashed else "checked by size: no hash was listed"
        cautions = cautions_of(wanted.browser, wanted.device) + status.cautions
        ready = Ready(
            model=manifest.model,
            device=wanted.device,
            dtype=manifest.label,
            path=status.path,
            reason=status.reason,
            context=status.context,
            warnings=list(map(str, cautions)),
            notes=notes | status.notes,
            hub=manifest.hub,
            id=manifest.id,
            ticket=self._ticket,
            sampling=self._open.model.sampling,
            cautions=list(map(ChatFailure.of, cautions)),
            longest=longest_context(manifest),
        )
        self._worker.post(mark(ready))

    def _notice_unload(self) -> None:
        if self._open is not None and self._worker.active.replier is not self._open.model:
            self._open = None
            self._worker.post(Unloaded())

    async def _stop(self, _: object) -> None:
        if (load := self._load) is not None:
            first = not load.cancelling()
            await _end(load)
            if first and self._load is None:
                self._worker.post(LoadStopped())

    async def _list(self, _: object) -> None:
        self._worker.post(answer(await self._library.models(await self._probe())))

    async def _delete(self, command: DeleteModel) -> None:
        active = self._worker.active
        if self._load_id == command.id:
            await self._stop(command)
        # Another model's reply is no reason to wait; this model's reply, or its opening, is.
        if self._is_open(command.id) or self._opening == command.id:
            self._deletions[asyncio.current_task()] = command.id
            try:
                async with active.turn:
                    if self._is_open(command.id):
                        active.replace(None)
            finally:
                del self._deletions[asyncio.current_task()]
        await self._library.delete(command.id)
        await self._list(command)

    def _keep(self, command: KeepModel) -> None:
        for task, id in self._deletions.items():
            if task is not None and id == command.id:
                task.cancel()

    def _is_open(self, id: str) -> bool:
        return self._open is not None and self._open.manifest.id == id


async def _end(task: asyncio.Task[object] | None) -> None:
    """Cancelling is safe here, unlike in a reply: the library's adapters abort what they started."""
    if task is not None:
        # A second cancellation would cut its cleaning up short.
        if not task.cancelling():
            task.cancel()
        await asyncio.wait([task])
