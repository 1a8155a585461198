"""The chats' ports over IndexedDB, Web Locks, BroadcastChannel and blobs."""

import io
import json
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any, BinaryIO, cast

import tabthink_host as host
from pyodide.ffi import JsException, create_proxy, to_js

from tabthink.browser.checks import BrowserChecker
from tabthink.browser.embedding import LazyEmbedding
from tabthink.chat.ports import Json, Record
from tabthink.check.judge import Judge
from tabthink.errors import TabthinkError
from tabthink.handlers.chats import StoredChats
from tabthink.handlers.checks import ChatChecks
from tabthink.worker import Worker

if TYPE_CHECKING:
    from tabthink.documents.meaning import Embedder


def attach(worker: Worker, embedding: LazyEmbedding) -> None:
    chats = StoredChats(worker, BrowserStore(), BrowserTabs(), BrowserUploads(), BrowserDocuments(embedding))
    worker.judge = Judge(BrowserChecker())
    ChatChecks(chats.coordinator, worker.judge)


@contextmanager
def _storage() -> Iterator[None]:
    try:
        yield
    except JsException as error:
        if error.name == "QuotaExceededError":
            advice = "Delete a model or some chats, or free some disk space."
            raise TabthinkError("storage_full", "The browser's storage is full.", advice) from None
        advice = "Check that this site may store data."
        raise TabthinkError(
            "storage_failed", "The browser's storage failed.", advice, details=str(error)
        ) from None


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except JsException as error:
        raise TabthinkError(
            "bad_import", "The file cannot be read.", "Choose it again.", details=str(error)
        ) from None


class BrowserStore:
    async def heads(self) -> list[Json]:
        with _storage():
            return cast(list[Json], json.loads(await host.chats.heads()))

    async def read(self, chat: str) -> Record | None:
        with _storage():
            return cast(Record | None, json.loads(await host.chats.read(chat)))

    async def write(self, records: Sequence[Record]) -> None:
        with _storage():
            await host.chats.write(json.dumps(records))

    async def delete(self, chat: str) -> None:
        with _storage():
            await host.chats.remove(chat)

    def prepare_search(self) -> None:
        host.chats.prepareSearch()

    async def search(self, terms: Sequence[str]) -> dict[str, str]:
        with _storage():
            return cast(dict[str, str], json.loads(await host.chats.search(json.dumps(terms))))


class BrowserDocuments:
    def __init__(self, embedding: LazyEmbedding) -> None:
        self._embedding = embedding

    async def load_code(self) -> None:
        try:
            await host.require("documents")
        except JsException as error:
            message, advice = "The code for files could not be loaded.", "If you are offline, connect once."
            raise TabthinkError("documents_unavailable", message, advice, details=str(error)) from None

    async def read(self, document: str) -> Json | None:
        with _storage():
            return cast(Json | None, json.loads(await host.documents.read(document)))

    async def reread(self, document: str) -> None:
        await host.documents.reread(document)

    async def files(self, document: str, room: int) -> dict[str, str]:
        with _storage():
            return cast(dict[str, str], json.loads(await host.documents.files(document, room)))

    async def add(self, attachment: Json, document: Json, files: dict[str, str]) -> None:
        with _storage():
            await host.documents.add(*map(json.dumps, (attachment, document, files)))

    async def embedder(self) -> "Embedder | None":
        with suppress(JsException, TabthinkError):
            if embedder := await (await self._embedding.get()).if_stored():
                await host.require("numpy")
                return embedder
        return None

    async def vectors(self, document: str) -> bytes | None:
        with suppress(JsException):
            stored = await host.documents.vectors(document)
            return None if stored is None else cast(bytes, stored.to_bytes())
        return None

    async def keep_vectors(self, document: str, vectors: bytes) -> None:
        with suppress(JsException):
            await host.documents.keepVectors(document, to_js(vectors))

    async def hold(self, documents: Sequence[str]) -> Callable[[], None]:
        with _storage():
            return cast(Callable[[], None], await host.documents.hold(json.dumps(documents)))

    async def set_aside(self, documents: Sequence[str]) -> Callable[[], Awaitable[None]]:
        store_again = await host.documents.setAside(json.dumps(documents))

        async def put_back() -> None:
            with _storage():
                await store_again()

        return put_back


class BrowserTabs:
    async def lock(self, chat: str, wait: float | None) -> Callable[[], None] | None:
        with _storage():
            return cast(Callable[[], None] | None, await host.tabs.lock(chat, wait and round(1000 * wait)))

    def tell(self, chat: str, listed: bool) -> None:
        host.tabs.tell(chat, listed)

    def listen(self, listener: Callable[[str, bool], None]) -> None:
        host.tabs.listen(create_proxy(listener))


class _Blob(io.RawIOBase):
    def __init__(self, upload: Any) -> None:
        self._upload = upload
        self._size = int(upload.size)
        self._position = 0

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (0, self._position, self._size)[whence]
        if position < 0:
            raise OSError("a position before the start of the file")
        self._position = position
        return position

    def read(self, size: int = -1) -> bytes:
        left = self._size - self._position
        if (length := left if size < 0 else min(size, left)) <= 0:
            return b""
        with _reading():
            data: bytes = self._upload.read(self._position, length).to_bytes()
        self._position += len(data)
        return data


class BrowserUploads:
    async def open(self, url: str) -> BinaryIO:
        if not url.startswith("blob:"):
            raise TabthinkError("bad_import", "`url` must be the `blob:` URL of a file.")
        with _reading():
            return cast(BinaryIO, _Blob(await host.uploads.open(url)))
