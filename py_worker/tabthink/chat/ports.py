"""What chats need from their surroundings."""

from collections.abc import Awaitable, Callable, Sequence
from typing import TYPE_CHECKING, Any, BinaryIO, Protocol, TypedDict

if TYPE_CHECKING:
    from tabthink.documents.meaning import Embedder

Json = dict[str, Any]


class Record(TypedDict):
    """A chat, or the part of it that changed."""

    head: Json
    messages: list[Json]
    #: What `search` looks through. None leaves it as it is.
    text: str | None


class Store(Protocol):
    """Where chats last. A failure is a TabthinkError: `storage_full` or `storage_failed`."""

    async def heads(self) -> list[Json]: ...

    async def read(self, chat: str) -> Record | None:
        """The head and all messages, in order of id, as of one moment."""

    async def write(self, records: Sequence[Record]) -> None:
        """Writes all or nothing. Messages that a record leaves out stay."""

    async def delete(self, chat: str) -> None: ...

    def prepare_search(self) -> None:
        """Starts to read what `search` will need."""

    async def search(self, terms: Sequence[str]) -> dict[str, str]:
        """The chats whose text has all the lower-case `terms`, each with the text around a match."""


class DocumentStore(Protocol):
    """Where attached documents last, apart from the chats. It fails as a Store does."""

    async def load_code(self) -> None:
        """Makes `tabthink.documents` importable."""

    async def read(self, document: str) -> Json | None: ...

    async def reread(self, document: str) -> None:
        """Has a document of version 1 read again, and stored in its place. If that fails, it stays as it is."""

    async def files(self, document: str, room: int) -> dict[str, str]:
        """Those of its files for Run that fit in `room` bytes, in base64."""

    async def add(self, attachment: Json, document: Json, files: dict[str, str]) -> None:
        """Leaves a document that is stored already as it is."""

    async def embedder(self) -> "Embedder | None":
        """The embedding model, if the user has downloaded it and it can be loaded."""

    async def vectors(self, document: str) -> bytes | None:
        """What `keep_vectors` stored with the document. They are only a cache, so neither call fails."""

    async def keep_vectors(self, document: str, vectors: bytes) -> None: ...

    async def hold(self, documents: Sequence[str]) -> Callable[[], None]:
        """Keeps documents that no stored chat names from being removed. Gives the function that ends this."""

    async def set_aside(self, documents: Sequence[str]) -> Callable[[], Awaitable[None]]:
        """Copies documents into memory, and gives the function that stores them again.

        If that fails, they can be read all the same, and it may be called again.
        """


class Tabs(Protocol):
    """The other tabs of this site."""

    async def lock(self, chat: str, wait: float | None) -> Callable[[], None] | None:
        """Takes a chat's lock and gives its release, or None after `wait` seconds. A dead tab holds none."""

    def tell(self, chat: str, listed: bool) -> None:
        """Tells the others that a chat was written. With `listed`, the list of chats changed too."""

    def listen(self, listener: Callable[[str, bool], None]) -> None: ...


class Uploads(Protocol):
    async def open(self, url: str) -> BinaryIO:
        """A file that the user chose, seekable and read only as far as asked."""
