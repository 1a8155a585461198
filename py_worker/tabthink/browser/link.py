"""Requests to one dist/engine.js, and their answers."""

import asyncio
import itertools
import json
from typing import Any

import tabthink_host as host
from pyodide.ffi import create_proxy, to_js

from tabthink.engine.failures import engine_closed, engine_failure
from tabthink.engine.plan import Plan
from tabthink.errors import TabthinkError
from tabthink.files import Files
from tabthink.protocol.codec import encode


class Link:
    """web/worker/engine/messages.ts lists the requests. After a failure, every one fails."""

    def __init__(self) -> None:
        self._ids = itertools.count()
        self._waiting: dict[int, asyncio.Future[Any]] = {}
        self._failure: TabthinkError | None = None
        self._listener = create_proxy(self._receive)
        self._thread = host.engine.start(self._listener)
        self._post = self._thread.send

    def open(
        self, files: Files, graph: bytes, plan: Plan, device: str, **options: object
    ) -> asyncio.Future[Any]:
        located = encode(plan)
        for spans in located["data"].values():
            for span in spans:
                span["path"] = span["path"] and files.locate(span["path"])
        return self.ask({"op": "open", "plan": located, "device": device, **options}, to_js([graph]))

    def tell(self, request: dict[str, object]) -> None:
        if not self._failure:
            self._post(json.dumps(request))

    def ask(self, request: dict[str, object], buffers: object = None) -> asyncio.Future[Any]:
        future = asyncio.get_running_loop().create_future()
        if self._failure:
            future.set_exception(self._failure)
        else:
            self._waiting[number := next(self._ids)] = future
            self._post(json.dumps({"id": number, **request}), buffers)
        return future

    def close(self) -> None:
        self._end(engine_closed())

    def _receive(self, text: str) -> None:
        answer = json.loads(text)
        if "error" in answer:
            self._end(engine_failure(answer["error"], lost=answer.get("lost", False)))
        elif not (future := self._waiting.pop(answer["id"])).done():
            future.set_result(answer.get("value"))

    def _end(self, failure: TabthinkError) -> None:
        if self._failure:
            return
        self._failure = failure
        self._thread.close()
        # This may be running inside the listener, which must outlive its own call.
        asyncio.get_running_loop().call_soon(self._listener.destroy)
        for future in self._waiting.values():
            if not future.done():
                future.set_exception(failure)
        self._waiting.clear()
