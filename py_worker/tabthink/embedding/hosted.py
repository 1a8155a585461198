"""The embedding model in the browser, where a worker of its own runs it (web/worker/embedder.ts)."""

import asyncio
import json
from collections.abc import Callable, Sequence
from typing import Any

from pyodide.ffi import JsException, to_js

from tabthink.embedding.model import NAME, SIZE, TOKENIZER, WEIGHTS, Embedder
from tabthink.embedding.stored import FOLDER, StoredModel
from tabthink.errors import TabthinkError
from tabthink.library.address import host_of, hub_url
from tabthink.protocol.embedding import EmbeddingModel, EmbeddingState
from tabthink.protocol.message import Event


class HostedEmbedding:
    """`host` is the module `tabthink_host`."""

    def __init__(self, host: Any, stored: StoredModel, post: Callable[[Event], None]) -> None:
        self._host, self._stored, self._post = host, stored, post
        self._download: asyncio.Task[None] | None = None
        self._embedder = Embedder(_Session(host, stored))

    async def if_stored(self) -> Embedder | None:
        return self._embedder if await self._stored.is_complete() else None

    async def fetched(self, hub: str | None) -> Embedder:
        """Downloads the model if it is not there. Those who ask meanwhile share the download."""
        address = hub_url(hub, self._host.base)
        if self._download is None or self._download.done():
            work = self._stored.download(address, lambda loaded: self._tell("downloading", hub, loaded))
            self._download = asyncio.ensure_future(work)
        await asyncio.shield(self._download)
        return self._embedder

    async def handle(self, command: EmbeddingModel) -> None:
        if command.action in ("pause", "delete") and self._download:
            self._download.cancel()
            await asyncio.wait([self._download])
        try:
            if command.action == "delete":
                self._host.embedder.close()
                await self._stored.delete()
            elif command.action == "download":
                self._tell("downloading", command.hub, await self._stored.loaded())
                await self.fetched(command.hub)
        except asyncio.CancelledError:
            return  # It was paused.
        finally:
            running = self._download is not None and not self._download.done()
            state = "downloading" if running else "stored" if await self._stored.is_complete() else "absent"
            self._tell(state, command.hub, await self._stored.loaded())

    def _tell(self, state: Any, hub: str | None, loaded: int) -> None:
        self._post(EmbeddingState(state, NAME, host_of(hub_url(hub, self._host.base)), SIZE, loaded))


class _Session:
    def __init__(self, host: Any, stored: StoredModel) -> None:
        self._host, self._disk = host, stored.disk
        self._described = False

    async def tokenize(self, texts: Sequence[str]) -> list[list[int]]:
        return list(json.loads(await self._ask({"texts": list(texts)})))

    async def run(self, rows: list[list[int]], lengths: list[int]) -> bytes:
        return bytes((await self._ask({"rows": rows, "lengths": lengths})).to_bytes())

    async def _ask(self, job: dict[str, Any]) -> Any:
        try:
            if not self._described:
                await self._describe()
            return await self._host.embedder.ask(json.dumps(job))
        except JsException as error:
            message, advice = "The embedding model could not be run.", "Close other tabs, and try again."
            raise TabthinkError("embedding_failed", message, advice, details=str(error)) from None

    async def _describe(self) -> None:
        await self._host.require("graph")
        from tabthink.embedding.graph import EXTERNAL_FILE, HEADER_LIMIT, graph_of

        weights, tokenizer = f"{FOLDER}/{WEIGHTS.path}", f"{FOLDER}/{TOKENIZER.path}"
        if not (header := await self._disk.read(weights, 0, HEADER_LIMIT)):
            raise TabthinkError("embedding_failed", "The embedding model is no longer stored.")
        graph = graph_of(header)
        files = {"weights": weights, "tokenizer": tokenizer, "external": EXTERNAL_FILE}
        description = files | {"table": [graph.table_start, graph.table_end]}
        self._host.embedder.describe(json.dumps(description), to_js(graph.onnx))
        self._described = True
