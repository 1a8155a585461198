"""`/generate`: the worker's events, as SSE."""

from collections.abc import AsyncIterator
from dataclasses import fields
from typing import Any

from fastapi import APIRouter
from sse_starlette import ServerSentEvent
from starlette.requests import Request as Connection
from starlette.responses import Response

from tabthink.errors import TabthinkError
from tabthink.model.events import BARE_LIMIT, events_of, messages_of
from tabthink.model.reply import Message, Request
from tabthink.protocol.codec import decode, encode
from tabthink.protocol.generation import Error, Options, Turn
from tabthink.server.queue import Job, Queue
from tabthink.server.stream import DONE, Stream, checked, frame
from tabthink.server.wire import dumps, loads, read_object, status_of, unsupported

_OPTIONS = [field.name for field in fields(Options)]


def generate_routes(queue: Queue) -> APIRouter:
    router = APIRouter()

    async def respond(connection: Connection, messages: list[Message], options: Options) -> Response:
        job = queue.admit(Request(messages, options, trim=False))
        await checked(connection, job)
        if job.error and status_of(job.error) < 500:
            raise job.error
        return Stream(job, _frames(job))

    @router.get("/generate")
    async def from_query(connection: Connection) -> Response:
        query = dict(connection.query_params)
        if not (prompt := query.pop("prompt", "")).strip():
            raise TabthinkError("bad_message", "`prompt` is missing.", "Ask for /generate?prompt=Hello.")
        given = {"max_new_tokens": BARE_LIMIT} | {name: _value(text) for name, text in query.items()}
        return await respond(connection, [Message("user", prompt)], _options(given, ""))

    @router.post("/generate")
    async def from_body(connection: Connection) -> Response:
        body = await read_object(connection)
        turns, options = decode(list[Turn], body.pop("messages", None), "messages"), body.pop("options", None)
        if body:
            raise unsupported(min(body), "The body takes `messages` and `options`.")
        if not turns:
            raise TabthinkError("empty_history", "`messages` is empty.", "Send at least one message.")
        return await respond(
            connection, messages_of(turns), _options({} if options is None else options, "options.")
        )

    return router


def _value(text: str) -> object:
    """A value in a query is a JSON literal. Other text is left for `decode` to refuse."""
    try:
        return loads(text)
    except ValueError:
        return text


def _options(given: Any, where: str) -> Options:
    options = decode(Options, given, where.rstrip("."), code="bad_option")
    if unknown := given.keys() - _OPTIONS:
        raise unsupported(where + min(unknown), f"The options are {', '.join(_OPTIONS)}.")
    return options


async def _frames(job: Job) -> AsyncIterator[ServerSentEvent]:
    try:
        async for event in events_of(job.replies()[0]):
            yield frame(dumps(encode(event)), event.status)
    except TabthinkError as error:
        yield frame(dumps(encode(Error(str(error), error.code))), Error.status)
    yield frame(DONE, "done")
