"""`tabthink read`: a file as the model would get it."""

import argparse
import asyncio
import sys
from pathlib import Path

from tabthink.cli.terminal import use_utf8
from tabthink.documents.limits import SIZE_LIMIT
from tabthink.documents.readers import read_document, recognise
from tabthink.documents.whole import whole_text
from tabthink.errors import TabthinkError
from tabthink.protocol.conversation import Attachment
from tabthink.protocol.documents import Document


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE")


def run(arguments: argparse.Namespace) -> int:
    text = whole_text(read_file(arguments.file, arguments.file.name))
    use_utf8()
    print(text)
    return 0


def read_file(path: Path, name: str) -> Document:
    """Says on standard error what was not read, and which recognised words are doubtful."""
    try:
        with path.open("rb") as file:
            data = file.read(SIZE_LIMIT + 1)
    except OSError as error:
        raise TabthinkError("bad_document", f"{path} cannot be opened: {error.strerror}.") from None
    document = read_document(name, data)[0]
    if any(section.scanned for section in document.sections):
        document = _recognised(document, data)
    if unread := Attachment.of(document).unread:
        _say(f'{name}: {unread} not read, each marked "[not read: ...]" in the text.')
    return document


def _recognised(document: Document, data: bytes) -> Document:
    from tabthink.native.recognition import NativeRecognition
    from tabthink.server.site import find_site

    def progress(done: float, total: int) -> None:
        if sys.stderr.isatty():
            print(f"Recognising text: {done / total:.0%}", end="\r", file=sys.stderr)

    document = asyncio.run(recognise(document, data, NativeRecognition(find_site()), progress))[0]
    _say(
        f"{document.name} was read by text recognition, which is weak on formulas and handwriting. "
        "To correct it, save what `tabthink read` prints, edit that, and attach it instead."
    )
    for section in document.sections:
        if words := [section.text[start:end] for start, end in section.doubtful or []]:
            _say(f"doubtful{f' on page {section.page}' if section.page else ''}: {', '.join(words)}")
    return document


def _say(text: str) -> None:
    print(f"tabthink: {text}", file=sys.stderr)
