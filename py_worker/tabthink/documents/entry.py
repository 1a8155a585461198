"""What the reader's worker calls (web/worker/reader.ts). Answers are JSON text."""

import json
from typing import Any

from tabthink.documents.limits import check_size
from tabthink.documents.readers import Progress, format_of, named, read_document
from tabthink.errors import TabthinkError
from tabthink.protocol.codec import encode
from tabthink.protocol.conversation import Attachment, ChatFailure


def refuse(name: str, size: int) -> str | None:
    """Comes first, so that a file past the limit never enters memory."""
    try:
        check_size(size)
    except TabthinkError as error:
        return _failure(named(name, error))
    return None


def libraries_for(name: str, start: Any) -> str:
    """The group of wheels that `read` will need."""
    kind = format_of(name, start.to_bytes())
    return kind if kind in ("pdf", "docx", "xlsx") else "text"


def read(name: str, data: Any, progress: Progress) -> tuple[str, str, list[tuple[str, bytes]]]:
    """The answer, the Document, and the files for Run."""
    try:
        document, files = read_document(name, data.to_bytes(), progress)
    except TabthinkError as error:
        return _failure(error), "", []
    answer = json.dumps({"attachment": encode(Attachment.of(document))})
    return answer, json.dumps(encode(document), ensure_ascii=False), list(files.items())


def _failure(error: TabthinkError) -> str:
    return json.dumps({"failure": encode(ChatFailure.of(error))})
