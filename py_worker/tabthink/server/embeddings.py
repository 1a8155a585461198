"""`/v1/embeddings`. The embedding model is apart from the chat models, and loads with the first request."""

import asyncio
import threading
from concurrent.futures import Future
from pathlib import Path

from fastapi import APIRouter
from starlette.requests import Request as Connection
from starlette.responses import Response

from tabthink.embedding.api import embeddings
from tabthink.embedding.model import Embedder
from tabthink.server.queue import Queue
from tabthink.server.wire import json_response, read_object


def embedding_routes(queue: Queue, models: Path | None) -> APIRouter:
    router, one_at_a_time = APIRouter(prefix="/v1"), asyncio.Lock()
    loading: Future[Embedder] | None = None

    def load(into: Future[Embedder]) -> None:
        try:
            from tabthink.native.embedding import open_embedder

            into.set_result(open_embedder(models))
        except Exception as error:
            into.set_exception(error)

    async def opened() -> Embedder:
        nonlocal loading
        if loading is None or (loading.done() and loading.exception()):
            loading = Future()
            loading.set_running_or_notify_cancel()
            # Not the loop's executor, which would keep Ctrl-C waiting for the download.
            threading.Thread(target=load, args=[loading], daemon=True).start()
        return await asyncio.wrap_future(loading)

    @router.post("/embeddings")
    async def respond(connection: Connection) -> Response:
        body = await read_object(connection)
        async with one_at_a_time:
            return json_response(await embeddings(body, queue.names, opened))

    return router
