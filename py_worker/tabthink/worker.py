"""Command to handler. The one place where exceptions become events."""

import asyncio
import traceback
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from tabthink.check.judge import Judge
from tabthink.errors import TabthinkError
from tabthink.nesting import parse_json
from tabthink.protocol.codec import decode
from tabthink.protocol.generation import Error
from tabthink.protocol.message import Command, Event, Handled, RequestId, current_request
from tabthink.reply.active import ActiveReplier

C = TypeVar("C", bound=Command)
Handler = Callable[[C], Awaitable[None] | None]


def explain(error: Exception) -> TabthinkError:
    """The error as users may see it."""
    if isinstance(error, TabthinkError):
        return error
    return TabthinkError(
        "internal",
        f"Something went wrong inside Tabthink ({type(error).__name__}).",
        "Try again; if it comes back, report it with the details.",
        details="".join(traceback.format_exception(error)),
    )


class Worker:
    """Starts a handler for each message, in order of arrival; each runs on beside the later ones."""

    def __init__(self, post: Callable[[Event], None]) -> None:
        self.post = post
        self.active = ActiveReplier()
        #: Gives verdicts on answers, where there is a checker.
        self.judge: Judge | None = None
        self._handlers: dict[str, tuple[type[Command], Handler[Any]]] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    def on(self, command: type[C], handler: Handler[C]) -> None:
        self._handlers[command.type] = (command, handler)

    def receive(self, message: object) -> None:
        """Takes a JSON value."""
        envelope = message if isinstance(message, dict) else {}
        kind, given = envelope.get("type"), envelope.get("requestId")
        request = given if isinstance(given, RequestId) else None
        self.spawn(
            self._handle(message, request), command=kind if isinstance(kind, str) else None, request=request
        )

    def receive_json(self, text: str) -> None:
        try:
            self.receive(parse_json(text.encode()))
        except ValueError as error:
            self.post(Error(f"The message cannot be read: {error}.", "bad_message"))

    def spawn(
        self, work: Awaitable[None], *, command: str | None = None, request: RequestId | None = None
    ) -> None:
        """Runs `work` in the background. It ends in an `error` if it fails, else in `handled` for a `request`."""

        async def guarded() -> None:
            ending: Event = Handled()
            try:
                await work
            except Exception as error:
                ending = Error.of(explain(error), command)
            finally:
                ending.request_id = request
                if request is not None or isinstance(ending, Error):
                    self.post(ending)

        task = asyncio.create_task(guarded())
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def settle(self) -> None:
        """Waits until nothing runs."""
        while self._tasks:
            await asyncio.wait(self._tasks)

    async def _handle(self, message: object, request: RequestId | None) -> None:
        current_request.set(request)
        if not isinstance(message, dict) or not isinstance(kind := message.get("type"), str):
            raise TabthinkError("bad_message", "A message must be an object with a `type`.")
        if kind not in self._handlers:
            raise TabthinkError("unknown_type", f"There is no message of type `{kind[:80]}`.")
        cls, handler = self._handlers[kind]
        if cls.flat:
            command = decode(cls, message)
        else:
            command = decode(cls, {} if message.get("data") is None else message["data"], "data")
        if (work := handler(command)) is not None:
            await work
