"""`/v1`: OpenAI's chat completions, responses and model list, over HTTP."""

import time
from collections.abc import Awaitable, Callable

from fastapi import APIRouter
from starlette.requests import Request as Connection
from starlette.responses import Response

from tabthink.openai.exchange import Exchange, Json, model_among, model_card
from tabthink.openai.routes import EXCHANGES
from tabthink.reply.merge import merged
from tabthink.server.queue import Queue
from tabthink.server.stream import Stream, attending, checked
from tabthink.server.wire import json_response, read_object


def completion_routes(queue: Queue) -> APIRouter:
    router, started = APIRouter(prefix="/v1"), int(time.time())

    def card(name: str) -> Json:
        return model_card(name, queue.contexts[name], started)

    @router.get("/models")
    async def models() -> Response:
        return json_response({"object": "list", "data": [*map(card, queue.names)]})

    @router.get("/models/{name:path}")
    async def model(name: str) -> Response:
        return json_response(card(model_among(name, queue.names)))

    def endpoint(kind: type[Exchange]) -> Callable[[Connection], Awaitable[Response]]:
        async def respond(connection: Connection) -> Response:
            exchange = kind(await read_object(connection), queue.names)
            job = queue.admit(exchange.parameters)
            if not exchange.parameters.stream:
                try:
                    with attending(connection, job):
                        return json_response(await exchange.whole(merged(job.choices())))
                finally:
                    job.abandon()
            await checked(connection, job)
            if job.error:
                raise job.error
            return Stream(job, exchange.frames(merged(job.choices())))

        return respond

    for path, kind in EXCHANGES.items():
        router.post(path)(endpoint(kind))
    return router
