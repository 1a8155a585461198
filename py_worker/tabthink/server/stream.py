"""Ties a job to its connection: a client that leaves, or stops reading, ends it."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager, suppress

from sse_starlette import EventSourceResponse, ServerSentEvent
from sse_starlette.sse import SendTimeoutError
from starlette.requests import Request
from starlette.types import Receive, Scope, Send

from tabthink.openai.exchange import Frame
from tabthink.server.job import Job

#: Seconds between keep-alive comments.
KEEP_ALIVE = 2.0
#: Seconds for which a client may leave the connection's buffers full.
SEND_TIMEOUT = 30.0
#: Seconds for which the status line waits for the model to load. Proxies give up on a silent connection.
HEAD_PATIENCE = 20.0


@contextmanager
def attending(connection: Request, job: Job) -> Iterator[None]:
    """Abandons the job if the client leaves meanwhile."""

    async def watch() -> None:
        while (await connection.receive())["type"] != "http.disconnect":
            pass
        job.abandon()

    watcher = asyncio.create_task(watch())
    try:
        yield
    finally:
        watcher.cancel()


async def checked(connection: Request, job: Job) -> None:
    """Waits until the prompt is checked, so that a refusal can be an HTTP status; but not through a download."""
    with attending(connection, job), suppress(TimeoutError):
        await asyncio.wait_for(job.checked.wait(), HEAD_PATIENCE)


class Stream(EventSourceResponse):
    def __init__(self, job: Job, frames: AsyncIterator[Frame]) -> None:
        super().__init__(
            (ServerSentEvent(data, event=event, sep="\n") async for data, event in frames),
            headers={"Cache-Control": "no-cache", "X-Accel-Buffering": "no"},
            ping=KEEP_ALIVE,
            ping_message_factory=lambda: ServerSentEvent(comment="keep-alive", sep="\n"),
            sep="\n",
            send_timeout=SEND_TIMEOUT,
            # Time for the error that says why the stream ends.
            shutdown_grace_period=1,
        )
        self._job = job

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            with suppress(SendTimeoutError):
                await super().__call__(scope, receive, send)
        finally:
            self._job.abandon()
