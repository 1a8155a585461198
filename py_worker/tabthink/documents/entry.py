"""What the reader's worker calls (web/worker/reader.ts). Answers are JSON text."""

import json
from collections.abc import Awaitable, Callable
from typing import Any

from tabthink.documents import migration
from tabthink.documents.limits import check_size, refusal
from tabthink.documents.marks import without_unread
from tabthink.documents.readers import Files, read_document, recognise, refusing
from tabthink.documents.readers.formats import format_of
from tabthink.errors import TabthinkError
from tabthink.protocol.codec import decode, encode
from tabthink.protocol.conversation import Attachment, ChatFailure
from tabthink.protocol.documents import Document

#: The answer, the Document, and the files for Run.
Result = tuple[str, str, list[tuple[str, bytes]]]
#: Installs a group of wheels.
Require = Callable[[str], Awaitable[None]]

#: The group of wheels that each format needs.
_LIBRARIES = {"pdf": "pdf", "xls": "xls", "picture": "picture", "csv": "text", "html": "text", "text": "text"}


def refuse(name: str, size: int) -> str | None:
    """Comes first, so that a file past the limit never enters memory."""
    try:
        with refusing(name):
            check_size(size)
    except TabthinkError as error:
        return _failure(error)[0]
    return None


async def read(name: str, given: Any, require: Require, report: Any, start_recognition: Any) -> Result:
    """`report` is told the progress, and whether it is that of text recognition."""
    data = given.to_bytes()
    try:
        await _install_for(name, data, require)
        document, files = read_document(name, data, report)
        if any(section.scanned for section in document.sections):
            if host := await start_recognition():
                from tabthink.documents.recognition.hosted import HostedRuntime

                document, files = await recognise(
                    document, data, HostedRuntime(host), lambda *done: report(*done, "recognising")
                )
            # Otherwise the scanned pages stay marked as not read, and the others are still of use.
            elif all(each.scanned or not without_unread(each.text).strip() for each in document.sections):
                with refusing(name):
                    message = "needs text recognition, which could not be loaded."
                    raise refusal(
                        "no_recognition", message, "If you are offline, connect once and try again."
                    )
    except TabthinkError as error:
        return _failure(error)
    return _stored(document, files)


async def read_again(stored: str, given: Any, require: Require) -> Result | None:
    """For a stored document and its files. None if it is of the present version already."""
    document = decode(Document, json.loads(stored), "document", code="bad_document")
    if document.version != 1:
        return None
    files = {name: bytes(data) for name, data in given.to_py()}
    if data := migration.kept_file(document, files):
        try:
            await _install_for(document.name, data, require)
        except TabthinkError:
            files.pop(document.name)
    return _stored(*migration.read_again(document, files))


def page_picture(given: Any, page: int) -> tuple[bytes, int]:
    """The RGBA pixels of a PDF's page, and its width."""
    import numpy as np

    from tabthink.documents.recognition import pages

    picture = pages.page_picture(given.to_bytes(), page)
    return np.pad(picture, ((0, 0), (0, 0), (0, 1)), constant_values=255).tobytes(), picture.shape[1]


async def _install_for(name: str, data: bytes, require: Require) -> None:
    with refusing(name):
        kind = format_of(name, data) if data else ""
    if kind in _LIBRARIES:
        await require(_LIBRARIES[kind])


def _stored(document: Document, files: Files) -> Result:
    answer = json.dumps({"attachment": encode(Attachment.of(document))})
    return answer, json.dumps(encode(document), ensure_ascii=False), list(files.items())


def _failure(error: TabthinkError) -> Result:
    return json.dumps({"failure": encode(ChatFailure.of(error))}), "", []
