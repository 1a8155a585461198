"""The documents of `tabthink chat --file` and `tabthink extract`."""

import argparse
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from tabthink.cli.read import read_file
from tabthink.documents.briefing import Attached, Briefing
from tabthink.documents.passages import place_of
from tabthink.documents.scope import with_distinct_names
from tabthink.documents.search import Search
from tabthink.documents.spreadsheet import markdown_of
from tabthink.errors import TabthinkError
from tabthink.native.api import LocalModel
from tabthink.protocol.documents import Document, ReadingChoice, ReplySources, Way
from tabthink.reply.request import Message

_WAYS = {"search": "Searched", "all": "Read", "each": "Asked each of", "compare": "Compared"}


def add_search_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--embeddings",
        action="store_true",
        help="search by meaning too; the first use downloads a model of 480 MB from huggingface.co",
    )


class Files:
    def __init__(self, paths: Sequence[Path], arguments: argparse.Namespace, way: Way | None = None) -> None:
        """A file that cannot be read is an error, or within a folder, a warning."""
        distinct = {each.id: each for path in paths for each in _documents_at(path)}
        self.documents = with_distinct_names([*distinct.values()])
        if not self.documents:
            raise TabthinkError("bad_document", f"{paths[0]} holds no file that can be read.")
        self.search, self._choice = Search(patience=None), ReadingChoice(way)
        #: What the last reply read.
        self.before: ReplySources | None = None
        if arguments.embeddings:
            from tabthink.native.embedding import open_embedder

            self.search.use(open_embedder(arguments.models))

    def brief(
        self, model: LocalModel, messages: list[dict[str, str]]
    ) -> tuple[list[dict[str, str]] | str, list[str]]:
        """`messages` with what the model is given of the files, and lines that name each thing given.

        If each file was asked, their table stands in the place of the messages.
        """
        turns = [Message(each["role"], each["content"]) for each in messages]  # type: ignore[arg-type]
        first = next(at for at, turn in enumerate(turns) if turn.role == "user")
        attached = [Attached(document, first) for document in self.documents]
        sources = ReplySources()

        def progress() -> None:
            rows = sources.table.rows if sources.table else []
            done, total = (
                sum(bool(row.cells) for row in rows) or sources.parts_read,
                len(rows) or sources.parts,
            )
            if total and sys.stderr.isatty():
                print(f"Read {done} of {total}", end="\r", file=sys.stderr)

        briefed = model.call(
            lambda replier: Briefing(
                replier, self.search, sources, progress, self._choice, self.before
            ).messages(turns, attached)
        )
        self.before, lines = sources, [*dict.fromkeys(self._places(sources)), *_remarks(sources)]
        if briefed is None:
            return markdown_of(sources.table) if sources.table else "", lines
        return [{"role": turn.role, "content": turn.content} for turn in briefed], lines

    def _places(self, sources: ReplySources) -> Iterator[str]:
        for document in self.documents:
            if document.name in (*sources.whole, *sources.summarised):
                pages = [
                    it.page for it in document.sections if it.page and it.page in (sources.pages or [it.page])
                ]
                yield from (f"{document.name}, page {page}" for page in pages)
                if document.name in sources.summarised or not pages:
                    yield f"{document.name}, {'whole' if document.name in sources.whole else 'read in parts'}"
        yield from (f"{name}, as a profile" for name in sources.profiled)
        yield from map(place_of, sources.passages)
        if difference := sources.difference:
            for change in difference.changes[: difference.given]:
                yield from (place_of(change.old.citation), place_of(change.new.citation))
        for row in sources.table.rows if sources.table else []:
            yield from (place_of(cell.citation) for cell in row.cells or [] if cell.citation)


def _remarks(sources: ReplySources) -> Iterator[str]:
    count = len(sources.scope or [])
    line = f"{_WAYS[sources.way or 'search']} {count} of {sources.files} files"
    if sources.way == "search" and count > 1 and sources.passages:
        line += f"; the passages are from {len({each.document for each in sources.passages})}"
    if difference := sources.difference:
        line += f"; the model was given {difference.given} of {difference.total} changes"
    yield f"[{line}. `--way` chooses another way.]"
    if sources.unmatched and sources.passages:
        yield "[No word of the question is in the files. These passages are the nearest in meaning.]"
    elif sources.unmatched:
        advice = " `--embeddings` searches by meaning too." * (
            sources.by_meaning is None and not sources.pages
        )
        yield f"[Nothing in {'those pages' if sources.pages else 'the files'} matches.{advice}]"


def _documents_at(path: Path) -> Iterator[Document]:
    if not path.is_dir():
        yield read_file(path, path.name)
        return
    for file in sorted(path.rglob("*")):
        relative = file.relative_to(path)
        if file.is_file() and not any(part.startswith((".", "~$")) for part in relative.parts):
            try:
                yield read_file(file, relative.as_posix())
            except TabthinkError as error:
                print(f"tabthink: {error}", file=sys.stderr)
