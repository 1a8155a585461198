"""One request that the server has taken."""

import asyncio
import logging
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing

from tabthink.check.judge import Judge
from tabthink.engine.port import MAX_SLOTS
from tabthink.errors import TabthinkError
from tabthink.generate.generation import Generation
from tabthink.model.model import Model
from tabthink.openai.parameters import Parameters
from tabthink.reply.pieces import Finished, Piece
from tabthink.reply.request import Control, Request
from tabthink.worker import explain

log = logging.getLogger(__name__)


class Job:
    """For one reply or several. Pieces are kept until they are read, so a slow reader holds up nobody.

    The context bounds their number.
    """

    def __init__(self, parameters: Parameters, name: str, judge: Judge, on_end: Callable[[], None]) -> None:
        """`name` is the model's."""
        self.name, self._on_end = name, on_end
        self._parameters, self._requests, self._judge = parameters, parameters.requests(), judge
        self._controls = [Control() for _ in self._requests]
        #: How many replies start with the job, and run together. It is known once the model is.
        self._at_once, self._turns = 0, asyncio.Semaphore()
        self._model: Model | None = None
        self._generations: list[Generation] = []
        #: Set once the model is loaded and the prompt is known to fit, or once the job has ended.
        self.checked = asyncio.Event()
        #: Why the job never started, or cannot start its further replies.
        self.error: TabthinkError | None = None
        self.started = self._over = False

    @property
    def ended(self) -> bool:
        """It needs the model no more. A vote may ask for further replies until it is decided."""
        all_begun = len(self._generations) == len(self._requests) and not self._parameters.voted
        return self._over or (all_begun and all(each.sequence.ended for each in self._generations))

    def start(self, model: Model) -> None:
        self.started = True
        if self._parameters.request.constraint or self._parameters.request.tools:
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
        if not self._over:
            self._model, pipeline = model, model.scheduler.pipeline
            # Half of the engine's slots stay free for other clients.
            self._at_once = max(1, (pipeline.engine.abilities.slots if pipeline else MAX_SLOTS) // 2)
            self._turns = asyncio.Semaphore(self._at_once)
            try:
                self._generations += map(model.submit, self._requests[: self._at_once], self._controls)
            except Exception as error:
                self._refuse(error)
            self.checked.set()

    def _refuse(self, error: Exception) -> None:
        self.fail(error if isinstance(error, TabthinkError) else reported(error))

    def choices(self) -> list[AsyncGenerator[Piece, None]]:
        """Each ends with one Finished, or raises TabthinkError."""
        replies = [*map(self._nth, range(len(self._requests)))]
        choices = self._parameters.choices_of(replies, self._controls, self._judge, self._later)
        return [self._last(*choices)] if self._parameters.voted else choices

    async def _last(self, vote: AsyncGenerator[Piece, None]) -> AsyncGenerator[Piece, None]:
        """A vote gives its first piece once it is decided. The attempts that still run are stopped then."""
        async with aclosing(vote):
            async for piece in vote:
                self.abandon()
                yield piece

    async def _nth(self, index: int) -> AsyncGenerator[Piece, None]:
        await self.checked.wait()
        if index >= self._at_once:
            async with aclosing(self._later(self._requests[index], self._controls[index])) as pieces:
                async for piece in pieces:
                    yield piece
            return
        async with self._turns:
            begun = self._generations[index] if index < len(self._generations) else None
            async for piece in self._read(begun, self._requests[index]):
                yield piece

    async def _later(self, request: Request, control: Control) -> AsyncGenerator[Piece, None]:
        """A reply that starts when one of the job's others has ended."""
        async with self._turns:
            begun = None
            if self._model and not self._over:
                self._generations.append(begun := self._model.submit(request, control))
            async for piece in self._read(begun, request):
                yield piece

    async def _read(self, generation: Generation | None, request: Request) -> AsyncGenerator[Piece, None]:
        if generation is None or self._model is None:
            if self.error:
                raise self.error
            yield Finished("interrupted")
            return
        try:
            async for piece in self._model.read(generation, request):
                if isinstance(piece, Finished) and piece.reason == "timeout":
                    message = f"The model made no progress for {self._model.scheduler.stall:g} seconds."
                    raise TabthinkError("timeout", message, "Try again, and it starts afresh.")
                yield piece
        except Exception as error:
            raise reported(error) from None
        finally:
            self._on_end()

    def fail(self, error: TabthinkError) -> None:
        self.error = error
        for generation in self._generations:
            generation.sequence.end(error)
        self.abandon()

    def abandon(self) -> None:
        if self._over:
            return
        self._over = True
        for generation in self._generations:
            generation.sequence.end("interrupted")
        self.checked.set()
        self._on_end()


def reported(error: Exception) -> TabthinkError:
    """Logs the details, which clients do not get."""
    failure = explain(error)
    log.error("%s", f"{failure}\n{failure.details}".strip())
    return failure
