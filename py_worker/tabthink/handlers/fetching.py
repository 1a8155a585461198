"""fetch and abort_fetch: OpenAI's API in the tab. Any number of requests run together."""

from collections.abc import Awaitable, Callable
from typing import Any

from tabthink.errors import TabthinkError
from tabthink.protocol.fetching import AbortFetch, Fetch
from tabthink.protocol.message import RequestId, answer, current_request
from tabthink.reply.request import Control
from tabthink.worker import Worker

#: Answers the body of an `/embeddings` request. It is also given the chat model's name, and the hub.
Embeddings = Callable[[dict[str, Any], str, str | None], Awaitable[dict[str, Any]]]


class Fetches:
    def __init__(self, worker: Worker, embeddings: Embeddings | None = None) -> None:
        self._worker, self._embeddings = worker, embeddings
        self._running: dict[RequestId, list[Control]] = {}
        worker.on(Fetch, self._fetch)
        worker.on(AbortFetch, self._abort)

    async def _fetch(self, command: Fetch) -> None:
        # The page never asks for this, and so never waits for it to load.
        from tabthink.handlers.openai_api import respond

        if (request := current_request.get()) is None or request in self._running:
            raise TabthinkError("bad_message", "A `fetch` needs a `requestId` of its own.")
        controls = self._running[request] = []
        try:
            async for event in respond(command, self._worker, controls, self._embeddings):
                self._worker.post(answer(event))
        finally:
            self._abort(AbortFetch(request))
            del self._running[request]

    def _abort(self, command: AbortFetch) -> None:
        for control in self._running.get(command.request, ()):
            control.stop = control.stop or "interrupted"
