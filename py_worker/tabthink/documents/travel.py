"""Documents in a JSON export of chats."""

import base64
import binascii
from collections.abc import AsyncIterator, Iterable
from dataclasses import dataclass, field
from typing import Any, Protocol

from tabthink.documents.limits import MB
from tabthink.errors import TabthinkError
from tabthink.protocol.codec import decode, encode
from tabthink.protocol.conversation import Attachment
from tabthink.protocol.documents import Document

Json = dict[str, Any]

#: Bytes of one document's files for Run. An import reads each document whole.
FILES_LIMIT = 250 * MB


class Store(Protocol):
    async def read(self, document: str) -> Json | None: ...

    async def files(self, document: str, room: int) -> dict[str, str]: ...


@dataclass(slots=True)
class Packed:
    document: Document
    #: In base64, by name.
    files: dict[str, str] = field(default_factory=dict)

    @property
    def stored(self) -> tuple[Json, Json, dict[str, str]]:
        """What a store's `add` takes."""
        return encode(Attachment.of(self.document)), encode(self.document), self.files


async def pack(store: Store, documents: Iterable[str]) -> AsyncIterator[Json]:
    """Each stored document with its files, one at a time."""
    for key in documents:
        if document := await store.read(key):
            yield {"document": document, "files": await store.files(key, FILES_LIMIT)}


def unpack(given: object) -> Packed:
    packed = decode(Packed, given, "documents", code="bad_import")
    try:
        for data in packed.files.values():
            base64.b64decode(data, validate=True)
    except (binascii.Error, ValueError):
        raise TabthinkError("bad_import", "A file in `documents` is not in base64.") from None
    return packed
