"""use_server, cancel_server and leave_server."""

import asyncio

from tabthink.errors import TabthinkError
from tabthink.protocol.message import answer
from tabthink.protocol.remote import (
    CancelServer,
    LeaveServer,
    ServerLeft,
    ServerModels,
    ServerReady,
    UseServer,
)
from tabthink.remote.endpoint import Endpoint
from tabthink.remote.model import RemoteModel
from tabthink.remote.ports import Fetch
from tabthink.worker import Worker


class Servers:
    def __init__(self, worker: Worker, fetch: Fetch) -> None:
        self._worker, self._fetch = worker, fetch
        self._in_use = False
        self._choosing: asyncio.Task[object] | None = None
        worker.active.watchers.append(self._notice_leaving)
        worker.on(UseServer, self._use)
        worker.on(CancelServer, self._cancel)
        worker.on(LeaveServer, self._leave)

    async def _use(self, command: UseServer) -> None:
        self._cancel(command)
        self._choosing = asyncio.current_task()
        endpoint = Endpoint(self._fetch, command.url, command.key)
        model = (command.model or "").strip()
        owners = await endpoint.models() if command.verify or not model else None
        if not model and owners and len(owners) > 1:
            self._worker.post(answer(ServerModels(sorted(owners))))
            return
        model = _listed(model, sorted(owners or []), endpoint.url)
        if command.verify and not owners:
            await endpoint.require_completions(model)
        async with self._worker.active.turn:
            self._worker.active.replace(RemoteModel(endpoint, model, owners))
            self._in_use = True
            self._worker.post(answer(ServerReady(endpoint.url, model, command.ticket)))

    def _cancel(self, _: object) -> None:
        if self._choosing is not None:
            self._choosing.cancel()

    async def _leave(self, command: LeaveServer) -> None:
        self._cancel(command)
        async with self._worker.active.turn:
            if self._in_use:
                self._worker.active.replace(None)
            else:
                self._worker.post(ServerLeft())

    def _notice_leaving(self) -> None:
        if self._in_use and not isinstance(self._worker.active.replier, RemoteModel):
            self._in_use = False
            self._worker.post(ServerLeft())


def _listed(model: str, models: list[str], url: str) -> str:
    """The model to use. Only for a server that keeps no list is the name taken at the user's word."""
    if not model and not models:
        advice = "Check the address, which often ends in /v1, or name a model."
        raise TabthinkError(
            "server_model", f"{url} lists no models.", advice, params={"reason": "none", "url": url}
        )
    # Ollama lists `name:latest`, and answers to `name`.
    if model and models and model not in models and f"{model}:latest" not in models:
        some = ", ".join(models[:5]) + (", …" if len(models) > 5 else "")
        raise TabthinkError(
            "server_model",
            f"{url} has no model named {model[:120]}. It lists {some}.",
            "Correct the name, or leave it empty to choose from the list.",
            params={"reason": "unlisted", "url": url, "model": model[:120], "models": some},
        )
    return model or models[0]
