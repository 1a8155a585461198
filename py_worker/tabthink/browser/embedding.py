"""The embedding model's place in the worker. Its code loads when it is first asked for."""

from typing import TYPE_CHECKING, Any

import tabthink_host as host
from pyodide.ffi import JsException

from tabthink.browser.library import FetchNetwork, OpfsDisk, WebLocks
from tabthink.errors import TabthinkError
from tabthink.protocol.embedding import EmbeddingModel
from tabthink.worker import Worker

if TYPE_CHECKING:
    from tabthink.embedding.hosted import HostedEmbedding


class LazyEmbedding:
    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        self._hosted: HostedEmbedding | None = None
        worker.on(EmbeddingModel, self._handle)

    async def get(self) -> "HostedEmbedding":
        try:
            await host.require("embedding")
        except JsException as error:
            message, advice = (
                "The code for embeddings could not be loaded.",
                "If you are offline, connect once.",
            )
            raise TabthinkError("embedding_failed", message, advice, details=str(error)) from None
        from tabthink.embedding.hosted import HostedEmbedding
        from tabthink.embedding.stored import StoredModel

        stored = StoredModel(FetchNetwork(), OpfsDisk(), WebLocks())
        self._hosted = self._hosted or HostedEmbedding(host, stored, self._worker.post)
        return self._hosted

    async def respond(self, body: dict[str, Any], chat_model: str, hub: str | None) -> dict[str, Any]:
        """Answers `/v1/embeddings`."""
        hosted = await self.get()
        from tabthink.embedding.api import embeddings

        return await embeddings(body, [chat_model], lambda: hosted.fetched(hub))

    async def _handle(self, command: EmbeddingModel) -> None:
        await (await self.get()).handle(command)
