"""use_server and leave_server."""

from tabthink.errors import TabthinkError
from tabthink.protocol.remote import LeaveServer, ServerLeft, ServerModels, ServerReady, UseServer
from tabthink.remote.endpoint import Endpoint
from tabthink.remote.model import RemoteModel
from tabthink.remote.ports import Fetch
from tabthink.worker import Worker


class Servers:
    def __init__(self, worker: Worker, fetch: Fetch) -> None:
        self._worker, self._fetch = worker, fetch
        self._in_use = False
        self._newest: UseServer | None = None
        worker.slot.watchers.append(self._notice_leaving)
        worker.on(UseServer, self._use)
        worker.on(LeaveServer, self._leave)

    async def _use(self, command: UseServer) -> None:
        self._newest = command
        endpoint = Endpoint(self._fetch, command.url, command.key)
        model = (command.model or "").strip()
        try:
            owners = await endpoint.models() if command.verify or not model else None
        except TabthinkError:
            if self._newest is command:
                raise
        if self._newest is not command:
            return
        if not model and not owners:
            advice = "Check the address, which often ends in /v1, or name a model."
            raise TabthinkError("server_model", f"{endpoint.url} lists no models.", advice)
        if not model and owners and len(owners) > 1:
            self._worker.post(ServerModels(sorted(owners)))
            return
        model = model or min(owners or [])
        async with self._worker.slot.turn:
            if self._newest is command:
                self._worker.slot.replace(RemoteModel(endpoint, model, owners))
                self._in_use = True
                self._worker.post(ServerReady(endpoint.url, model, command.ticket))

    async def _leave(self, _: LeaveServer) -> None:
        self._newest = None
        async with self._worker.slot.turn:
            if self._in_use:
                self._worker.slot.replace(None)
            else:
                self._worker.post(ServerLeft())

    def _notice_leaving(self) -> None:
        if self._in_use and not isinstance(self._worker.slot.replier, RemoteModel):
            self._in_use = False
            self._worker.post(ServerLeft())
