"""The bounded queue before the model, which is loaded for the first request."""

import asyncio
import logging
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from typing import Protocol

from tabthink.errors import TabthinkError
from tabthink.model.model import Model
from tabthink.model.reply import Control, Finished, Piece, Pulse, Request
from tabthink.worker import explain

#: Requests that may wait behind the one that is running.
DEPTH = 16
#: Seconds of generation with no progress, after which the engine counts as stuck.
STALL = 30.0
#: The same for the first step after a failure, which loads the model again.
_RESTART = 600.0

log = logging.getLogger(__name__)


class Opener(Protocol):
    context: int

    @property
    def name(self) -> str: ...

    async def open(self, on_stage: Callable[[str], None]) -> Model: ...


class Job:
    """One request. Its pieces are kept until they are read, so a slow reader holds up nobody else.

    The context bounds their number.
    """

    def __init__(self, request: Request) -> None:
        self.request = request
        self.control = Control()
        #: Set once the model is loaded and the prompt is known to fit, or once the job has ended.
        self.checked = asyncio.Event()
        self.error: TabthinkError | None = None
        #: Until the model's turn is taken, when cancelling is still safe.
        self.waiting: asyncio.Task[None] | None = None
        self._pieces: asyncio.Queue[Piece | TabthinkError] = asyncio.Queue()
        self._ended = False

    async def pieces(self) -> AsyncGenerator[Piece, None]:
        """Ends with one Finished, or raises TabthinkError."""
        while True:
            if isinstance(piece := await self._pieces.get(), TabthinkError):
                raise piece
            yield piece
            if isinstance(piece, Finished):
                return

    def put(self, piece: Piece | TabthinkError) -> None:
        if self._ended or isinstance(piece, Pulse):
            return
        self._pieces.put_nowait(piece)
        if isinstance(piece, Finished | TabthinkError):
            self._ended, self.error = True, piece if isinstance(piece, TabthinkError) else None
            self.checked.set()

    def abandon(self) -> None:
        """Gives up the place in the queue, or stops the reply."""
        self.control.stop = "interrupted"
        if self.waiting is not None:
            self.waiting.cancel()
        self.put(Finished("interrupted"))


class Queue:
    def __init__(self, source: Opener, *, depth: int = DEPTH, stall: float = STALL) -> None:
        self.name = source.name
        self._source, self._depth, self._stall = source, depth, stall
        self._model: Model | None = None
        self._loading: asyncio.Task[Model | TabthinkError] | None = None
        self._turn = asyncio.Lock()
        self._jobs: dict[asyncio.Task[None], Job] = {}
        self._failed = False

    def __len__(self) -> int:
        return len(self._jobs)

    @property
    def context(self) -> int:
        return self._model.status.context if self._model else self._source.context

    def admit(self, request: Request) -> Job:
        """Raises `busy` if the queue is full. Jobs run in the order admitted."""
        if len(self) > self._depth:
            message = f"The model is busy, and its queue of {self._depth} is full."
            raise TabthinkError("busy", message, "Try again in a moment.")
        job = Job(request)
        task = job.waiting = asyncio.create_task(self._run(job))
        self._jobs[task] = job
        task.add_done_callback(self._jobs.pop)
        return job

    def close(self) -> None:
        for job in self._jobs.values():
            job.put(TabthinkError("shutting_down", "The server is shutting down."))
            job.abandon()

    async def _run(self, job: Job) -> None:
        try:
            if isinstance(model := self._model or await self._load(), TabthinkError):
                job.put(model)
                return
            # A reply that is stopped from the start checks its prompt, and never touches the engine.
            async for _ in model.generate(job.request, Control(stop="interrupted")):
                pass
            job.checked.set()
            async with self._turn:
                job.waiting = None
                await self._write(model, job)
        except Exception as error:
            job.put(error if isinstance(error, TabthinkError) else _reported(error))

    async def _load(self) -> Model | TabthinkError:
        """All who wait share one attempt, which goes on if they leave. After a failure the next request tries again."""

        async def attempt() -> Model | TabthinkError:
            log.info("Loading %s", self.name)
            try:
                self._model = await self._source.open(log.debug)
            except Exception as error:
                failure = _reported(error)
                return TabthinkError("load_failed", f"The model could not be loaded. {failure}")
            finally:
                self._loading = None
            status = self._model.status
            log.info(
                " ".join([f"Ready, on the {status.path} path.", status.reason, *status.warnings]).strip()
            )
            return self._model

        self._loading = self._loading or asyncio.create_task(attempt())
        return await asyncio.shield(self._loading)

    async def _write(self, model: Model, job: Job) -> None:
        try:
            async with (
                aclosing(model.generate(job.request, job.control)) as pieces,
                asyncio.timeout(_RESTART if self._failed else self._stall) as limit,
            ):
                async for piece in pieces:
                    limit.reschedule(asyncio.get_running_loop().time() + self._stall)
                    self._failed = False
                    job.put(piece)
        except Exception as error:
            if isinstance(error, TimeoutError):
                model.close()
                message = f"The model made no progress for {self._stall:g} seconds."
                error = TabthinkError("timeout", message, "Try again, and it starts afresh.")
            self._failed = True
            job.put(_reported(error))


def _reported(error: Exception) -> TabthinkError:
    """Logs the details, which clients do not get."""
    failure = explain(error)
    log.error("%s", f"{failure}\n{failure.details}".strip())
    return failure
