"""`/generate`: the worker's events, as SSE."""

from collections.abc import AsyncIterator
from dataclasses import fields
from typing import Any

from fastapi import APIRouter
from starlette.requests import Request as Connection
from starlette.responses import Response

from tabthink.errors import TabthinkError
from tabthink.openai.bare import request_of
from tabthink.openai.exchange import Frame
from tabthink.openai.fields import unsupported
from tabthink.openai.parameters import Parameters
from tabthink.openai.wire import DONE, dumps, loads, status_of
from tabthink.protocol.codec import decode, encode
from tabthink.protocol.generation import BareOptions, Error, Turn
from tabthink.reply.events import BARE_LIMIT, events_of
from tabthink.server.job import Job
from tabthink.server.queue import Queue
from tabthink.server.stream import Stream, checked
from tabthink.server.wire import read_object

_OPTIONS = [field.name for field in fields(BareOptions)]


def generate_routes(queue: Queue) -> APIRouter:
    router = APIRouter()

    async def respond(connection: Connection, turns: list[Turn], options: BareOptions) -> Response:
        job = queue.admit(Parameters(request_of(turns, options, trim=False)))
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
        return await respond(connection, [Turn("user", prompt)], _options(given, ""))

    @router.post("/generate")
    async def from_body(connection: Connection) -> Response:
        body = await read_object(connection)
        turns, options = decode(list[Turn], body.pop("messages", None), "messages"), body.pop("options", None)
        if body:
            raise unsupported(min(body), "The body takes `messages` and `options`.")
        if not turns:
            raise TabthinkError("empty_history", "`messages` is empty.", "Send at least one message.")
        return await respond(connection, turns, _options({} if options is None else options, "options."))

    return router


def _value(text: str) -> object:
    """A value in a query is a JSON literal. Other text is left for `decode` to refuse."""
    try:
        return loads(text)
    except ValueError:
        return text


def _options(given: Any, where: str) -> BareOptions:
    options = decode(BareOptions, given, where.rstrip("."), code="bad_option")
    if unknown := given.keys() - _OPTIONS:
        raise unsupported(where + min(unknown), f"The options are {', '.join(_OPTIONS)}.")
    return options


async def _frames(job: Job) -> AsyncIterator[Frame]:
    try:
        async for event in events_of(job.choices()[0]):
            yield Frame(dumps(encode(event)), event.status)
    except TabthinkError as error:
        yield Frame(dumps(encode(Error(str(error), error.code))), Error.status)
    yield Frame(DONE, "done")
