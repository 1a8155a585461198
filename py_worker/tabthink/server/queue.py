"""The requests that the server has taken, up to a limit; and the model, which is loaded for the first."""

import asyncio
import logging
from collections import abc
from collections.abc import AsyncGenerator, Callable
from dataclasses import replace
from typing import Protocol

from tabthink.attempts.best import best_of, nth_attempt
from tabthink.check.judge import Judge
from tabthink.errors import TabthinkError
from tabthink.generate.sampling import next_seed
from tabthink.generate.sequence import Sequence
from tabthink.model.model import Model
from tabthink.model.reply import Control, Finished, Piece, Request
from tabthink.native.checker import ThreadedChecker
from tabthink.server.stops import until_stop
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

    def __init__(self, requests: list[Request], stall: float, judge: Judge) -> None:
        self.requests, self._judge = requests, judge
        self.controls = [Control() for _ in requests]
        self.sequences: list[Sequence] = []
        #: Set once the model is loaded and the prompt is known to fit, or once the job has ended.
        self.checked = asyncio.Event()
        #: Why the job never started.
        self.error: TabthinkError | None = None
        self._stall = stall

    @property
    def ended(self) -> bool:
        return self.checked.is_set() and all(sequence.ended for sequence in self.sequences)

    def replies(self, stops: abc.Sequence[str] = ()) -> list[AsyncGenerator[Piece, None]]:
        """Each ends with one Finished, or raises TabthinkError. Attempts give one reply between them."""
        replies = [self._pieces(index) for index in range(len(self.requests))]
        if stops:
            replies = [
                until_stop(reply, stops, control)
                for reply, control in zip(replies, self.controls, strict=True)
            ]
        return (
            [best_of(replies, self.requests[0].messages, self._judge)]
            if self.requests[-1].varied
            else replies
        )

    async def _pieces(self, index: int) -> AsyncGenerator[Piece, None]:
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
        self._judge = Judge(ThreadedChecker())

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
        if (attempts := request.options.attempts or 1) > 1:
            requests = [nth_attempt(request, index) for index in range(attempts)]
        else:
            seeds = (next_seed(request.options.seed, index) for index in range(replies))
            requests = [replace(request, options=replace(request.options, seed=seed)) for seed in seeds]
        job = Job(requests, self._stall, self._judge)
        self._jobs = [*(job for job in self._jobs if not job.ended), job]
        if self._model:
            _start(job, self._model)
        else:
            # All who wait share one attempt, which goes on if they leave. After a failure the next tries again.
            self._loading = self._loading or asyncio.create_task(self._load())
            self._loading.add_done_callback(
                lambda load: None if load.cancelled() else _start(job, load.result())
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


def _start(job: Job, model: Model | TabthinkError) -> None:
    if isinstance(model, TabthinkError):
        job.fail(model)
    elif not job.ended:
        try:
            job.sequences += map(model.submit, job.requests, job.controls)
        except Exception as error:
            job.fail(error if isinstance(error, TabthinkError) else _reported(error))
        job.checked.set()


def _reported(error: Exception) -> TabthinkError:
    """Logs the details, which clients do not get."""
    failure = explain(error)
    log.error("%s", f"{failure}\n{failure.details}".strip())
    return failure
