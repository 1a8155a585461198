"""The requests that the server has taken, up to a limit; and the model, which is loaded for the first."""

import asyncio
import logging
from collections.abc import AsyncGenerator, Callable
from typing import Protocol

from tabthink.check.judge import Judge
from tabthink.errors import TabthinkError
from tabthink.generate.generation import Generation
from tabthink.model.model import Model
from tabthink.native.checker import ThreadedChecker
from tabthink.openai.parameters import Parameters
from tabthink.reply.pieces import Finished, Piece
from tabthink.reply.request import Control, Request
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

    def __init__(self, parameters: Parameters, stall: float, judge: Judge) -> None:
        self._parameters, self._requests, self._judge = parameters, parameters.requests(), judge
        self._controls = [Control() for _ in self._requests]
        self._model: Model | None = None
        self.generations: list[Generation] = []
        #: Set once the model is loaded and the prompt is known to fit, or once the job has ended.
        self.checked = asyncio.Event()
        #: Why the job never started.
        self.error: TabthinkError | None = None
        self._stall = stall

    @property
    def ended(self) -> bool:
        return self.checked.is_set() and all(each.sequence.ended for each in self.generations)

    def start(self, model: Model | TabthinkError) -> None:
        if isinstance(model, TabthinkError):
            self.fail(model)
        elif self._parameters.request.shape or self._parameters.request.tools:
            self._preparing = asyncio.create_task(self._prepare(model))
        else:
            self._submit(model)

    async def _prepare(self, model: Model) -> None:
        try:
            await model.prepare(self._parameters.request)
        except Exception as error:
            self._refuse(error)
        self._submit(model)

    def _submit(self, model: Model) -> None:
        if not self.ended:
            self._model = model
            try:
                self.generations += map(model.submit, self._requests, self._controls)
            except Exception as error:
                self._refuse(error)
            self.checked.set()

    def _refuse(self, error: Exception) -> None:
        self.fail(error if isinstance(error, TabthinkError) else _reported(error))

    def choices(self) -> list[AsyncGenerator[Piece, None]]:
        """Each ends with one Finished, or raises TabthinkError."""
        replies = [self._pieces(index) for index in range(len(self._requests))]
        return self._parameters.choices_of(replies, self._controls, self._judge, self._generate)

    def _generate(self, request: Request, control: Control) -> AsyncGenerator[Piece, None]:
        assert self._model, "only a reply that has been written is continued"
        return self._model.generate(request, control)

    async def _pieces(self, index: int) -> AsyncGenerator[Piece, None]:
        await self.checked.wait()
        if self.error:
            raise self.error
        if self._model is None:
            yield Finished("interrupted")
            return
        try:
            async for piece in self._model.read(self.generations[index], self._requests[index]):
                if isinstance(piece, Finished) and piece.reason == "timeout":
                    message = f"The model made no progress for {self._stall:g} seconds."
                    raise TabthinkError("timeout", message, "Try again, and it starts afresh.")
                yield piece
        except Exception as error:
            raise _reported(error) from None

    def fail(self, error: TabthinkError) -> None:
        if not self.checked.is_set():
            self.error = error
        for generation in self.generations:
            generation.sequence.end(error)
        self.checked.set()

    def abandon(self) -> None:
        for generation in self.generations:
            generation.sequence.end("interrupted")
        self.checked.set()


class Queue:
    def __init__(self, source: Opener, *, depth: int = DEPTH, stall: float = STALL) -> None:
        self.name = source.name
        self._source, self._depth, self._stall = source, depth, stall
        self._model: Model | None = None
        self._loading: asyncio.Task[Model | TabthinkError] | None = None
        self._jobs: list[Job] = []
        self._judge = Judge(ThreadedChecker())

    def __len__(self) -> int:
        return sum(not job.ended for job in self._jobs)

    @property
    def context(self) -> int:
        return self._model.status.context if self._model else self._source.context

    def admit(self, parameters: Parameters) -> Job:
        """Raises `busy` if the queue is full."""
        if len(self) > self._depth:
            message = f"The model is busy, and its queue of {self._depth} is full."
            raise TabthinkError("busy", message, "Try again in a moment.")
        job = Job(parameters, self._stall, self._judge)
        self._jobs = [*(job for job in self._jobs if not job.ended), job]
        if self._model:
            job.start(self._model)
        else:
            # All who wait share one attempt, which goes on if they leave. After a failure the next tries again.
            self._loading = self._loading or asyncio.create_task(self._load())
            self._loading.add_done_callback(
                lambda load: None if load.cancelled() else job.start(load.result())
            )
        return job

    def close(self) -> None:
        for job in self._jobs:
            job.fail(TabthinkError("shutting_down", "The server is shutting down."))
        self._judge.close()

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


def _reported(error: Exception) -> TabthinkError:
    """Logs the details, which clients do not get."""
    failure = explain(error)
    log.error("%s", f"{failure}\n{failure.details}".strip())
    return failure
