"""The requests that the server has taken, up to a limit; and the model, which is loaded for the first."""

import asyncio
import logging
from collections.abc import AsyncGenerator, Callable
from dataclasses import replace
from typing import Protocol

from tabthink.errors import TabthinkError
from tabthink.generate.sampling import next_seed
from tabthink.generate.sequence import Sequence
from tabthink.model.model import Model
from tabthink.model.reply import Control, Finished, Piece, Request
from tabthink.worker import explain

#: Requests that are taken besides the first.
DEPTH = 16
#: Seconds of generation with no progress, after which the engine counts as stuck.
STALL = 30.0

log = logging.getLogger(__name__)


class Opener(Protocol):
    context: int

    @property
    def name(self) -> str: ...

    async def open(self, on_stage: Callable[[str], None]) -> Model: ...


class Job:
    """One request, for one reply or several. Pieces are kept until they are read, so a slow reader holds up nobody.

    The context bounds their number.
    """

    def __init__(self, replies: int, stall: float) -> None:
        self.controls = [Control() for _ in range(replies)]
        self.sequences: list[Sequence] = []
        #: Set once the model is loaded and the prompt is known to fit, or once the job has ended.
        self.checked = asyncio.Event()
        #: Why the job never started.
        self.error: TabthinkError | None = None
        self._stall = stall

    @property
    def ended(self) -> bool:
        return self.checked.is_set() and all(sequence.ended for sequence in self.sequences)

    async def pieces(self, index: int = 0) -> AsyncGenerator[Piece, None]:
        """One reply's. Ends with one Finished, or raises TabthinkError."""
        await self.checked.wait()
        if self.error:
            raise self.error
        if not self.sequences:
            yield Finished("interrupted")
            return
        try:
            async for piece in self.sequences[index].pieces():
                if isinstance(piece, Finished) and piece.reason == "timeout":
                    message = f"The model made no progress for {self._stall:g} seconds."
                    raise TabthinkError("timeout", message, "Try again, and it starts afresh.")
                yield piece
        except Exception as error:
            raise _reported(error) from None

    def fail(self, error: TabthinkError) -> None:
        if not self.checked.is_set():
            self.error = error
        for sequence in self.sequences:
            sequence.put(error)
        self.checked.set()

    def abandon(self) -> None:
        for sequence in self.sequences:
            sequence.end("interrupted")
        self.checked.set()


class Queue:
    def __init__(self, source: Opener, *, depth: int = DEPTH, stall: float = STALL) -> None:
        self.name = source.name
        self._source, self._depth, self._stall = source, depth, stall
        self._model: Model | None = None
        self._loading: asyncio.Task[Model | TabthinkError] | None = None
        self._jobs: list[Job] = []

    def __len__(self) -> int:
        return sum(not job.ended for job in self._jobs)

    @property
    def context(self) -> int:
        return self._model.status.context if self._model else self._source.context

    def admit(self, request: Request, replies: int = 1) -> Job:
        """Raises `busy` if the queue is full. With a seed, each further reply takes the next one."""
        if len(self) > self._depth:
            message = f"The model is busy, and its queue of {self._depth} is full."
            raise TabthinkError("busy", message, "Try again in a moment.")
        job = Job(replies, self._stall)
        self._jobs = [*(job for job in self._jobs if not job.ended), job]
        if self._model:
            _start(job, request, self._model)
        else:
            # All who wait share one attempt, which goes on if they leave. After a failure the next tries again.
            self._loading = self._loading or asyncio.create_task(self._load())
            self._loading.add_done_callback(
                lambda load: None if load.cancelled() else _start(job, request, load.result())
            )
        return job

    def close(self) -> None:
        for job in self._jobs:
            job.fail(TabthinkError("shutting_down", "The server is shutting down."))

    async def _load(self) -> Model | TabthinkError:
        log.info("Loading %s", self.name)
        try:
            model = self._model = await self._source.open(log.debug)
        except Exception as error:
            return TabthinkError("load_failed", f"The model could not be loaded. {_reported(error)}")
        finally:
            self._loading = None
        model.scheduler.stall, status = self._stall, model.status
        log.info(" ".join([f"Ready, on the {status.path} path.", status.reason, *status.warnings]).strip())
        return model


def _start(job: Job, request: Request, model: Model | TabthinkError) -> None:
    if isinstance(model, TabthinkError):
        job.fail(model)
    elif not job.ended:
        try:
            for index, control in enumerate(job.controls):
                options = replace(request.options, seed=next_seed(request.options.seed, index))
                job.sequences.append(model.submit(replace(request, options=options), control))
        except Exception as error:
            job.fail(error if isinstance(error, TabthinkError) else _reported(error))
        job.checked.set()


def _reported(error: Exception) -> TabthinkError:
    """Logs the details, which clients do not get."""
    failure = explain(error)
    log.error("%s", f"{failure}\n{failure.details}".strip())
    return failure
