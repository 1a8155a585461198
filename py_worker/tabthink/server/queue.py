"""The requests that the server has taken, up to a limit; and its models, of which one is loaded at a time."""

import asyncio
import gc
import logging
from collections.abc import Callable
from typing import Protocol

from tabthink.check.judge import Judge
from tabthink.errors import TabthinkError
from tabthink.model.model import Model
from tabthink.native.checker import ThreadedChecker
from tabthink.openai.exchange import model_among
from tabthink.openai.parameters import Parameters
from tabthink.server.job import Job, reported

#: Requests that are taken besides the first.
DEPTH = 16
#: Seconds of generation with no progress, after which the engine counts as stuck.
STALL = 30.0

log = logging.getLogger(__name__)


class Opener(Protocol):
    @property
    def context(self) -> int | None: ...

    @property
    def name(self) -> str: ...

    async def open(self, on_stage: Callable[[str], None]) -> Model: ...


class Queue:
    def __init__(self, *sources: Opener, depth: int = DEPTH, stall: float = STALL) -> None:
        """The first source serves a request that names no model."""
        self._sources = {source.name: source for source in sources}
        self.names = [*self._sources]
        #: By model. None where only loading it will tell.
        self.contexts = {name: source.context for name, source in self._sources.items()}
        self._depth, self._stall = depth, stall
        self._loaded: dict[str, Model] = {}
        self._loading: asyncio.Task[None] | None = None
        #: In order of arrival.
        self._jobs: list[Job] = []
        self._judge = Judge(ThreadedChecker())

    def __len__(self) -> int:
        return sum(not job.ended for job in self._jobs)

    def admit(self, parameters: Parameters) -> Job:
        """Raises `busy` if the queue is full."""
        name = model_among(parameters.model, self.names)
        if len(self) > self._depth:
            message = f"The model is busy, and its queue of {self._depth} is full."
            raise TabthinkError("busy", message, "Try again in a moment.")
        job = Job(parameters, name, self._judge, self._advance_soon)
        self._jobs.append(job)
        self._advance()
        return job

    def close(self) -> None:
        for job in self._jobs:
            job.fail(TabthinkError("shutting_down", "The server is shutting down."))
        self._judge.close()

    def _advance_soon(self) -> None:
        asyncio.get_running_loop().call_soon(self._advance)

    def _advance(self) -> None:
        """A job for another model waits for those before it, and those after it wait too."""
        self._jobs = [job for job in self._jobs if not job.ended]
        for job in self._jobs:
            if job.name not in self._loaded:
                if job is self._jobs[0] and not self._loading:
                    self._loading = asyncio.create_task(self._load(job.name))
                    self._unload()
                return
            if not job.started:
                job.start(self._loaded[job.name])

    def _unload(self) -> None:
        while self._loaded:
            self._loaded.popitem()[1].close()
            # Its parts refer to each other, and the next model needs their memory.
            gc.collect()

    async def _load(self, name: str) -> None:
        """All who wait for it share one attempt, which goes on if they leave. After a failure the next tries again."""
        log.info("Loading %s", name)
        try:
            model = self._loaded[name] = await self._sources[name].open(log.debug)
        except Exception as error:
            failure = TabthinkError("load_failed", f"The model could not be loaded. {reported(error)}")
            for job in self._jobs:
                if job.name == name:
                    job.fail(failure)
        else:
            model.scheduler.stall, status = self._stall, model.status
            self.contexts[name] = status.context
            log.info(
                " ".join([f"Ready, on the {status.path} path.", status.reason, *status.warnings]).strip()
            )
        self._loading = None
        self._advance()
