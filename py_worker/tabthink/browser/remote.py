"""A remote model's port, over fetch."""

import json
from collections.abc import Awaitable
from typing import Any, cast

import tabthink_host as host
from pyodide.ffi import JsException

from tabthink.handlers.remote import Servers
from tabthink.remote.ports import Broken
from tabthink.worker import Worker


async def _call(promise: Awaitable[Any]) -> Any:
    try:
        return await promise
    except JsException as error:
        raise Broken(error.name) from None


class FetchExchange:
    def __init__(self, url: str, key: str | None, body: str | None) -> None:
        self._exchange = host.server.exchange(url, key, body)

    async def status(self) -> int:
        return int(await _call(self._exchange.status()))

    async def text(self) -> str:
        return str(await _call(self._exchange.text()))

    async def frames(self) -> list[str] | None:
        return cast(list[str] | None, json.loads(await _call(self._exchange.frames())))

    def close(self) -> None:
        self._exchange.close()


def attach(worker: Worker) -> None:
    Servers(worker, FetchExchange)
