"""`tabthink chat --file`: the documents of a conversation in the terminal."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from tabthink.cli.read import read_file
from tabthink.documents.briefing import Attached, Briefing
from tabthink.documents.index import Index
from tabthink.documents.passages import place_of
from tabthink.errors import TabthinkError
from tabthink.native.api import LocalModel
from tabthink.protocol.documents import Document, ReplySources
from tabthink.reply.request import Control, Message


class Files:
    def __init__(self, paths: Sequence[Path]) -> None:
        """A file that cannot be read is an error, or within a folder, a warning."""
        self._documents = list({each.id: each for path in paths for each in _documents_at(path)}.values())
        self._index = Index()
        if not self._documents:
            raise TabthinkError("bad_document", f"{paths[0]} holds no file that can be read.")

    def brief(
        self, model: LocalModel, messages: list[dict[str, str]]
    ) -> tuple[list[dict[str, str]], list[str]]:
        """`messages` with what the model is given of the files, and a line that names each thing given."""
        turns = [Message(each["role"], each["content"]) for each in messages]  # type: ignore[arg-type]
        first = next(at for at, turn in enumerate(turns) if turn.role == "user")
        attached = [Attached(document, first) for document in self._documents]
        sources, control = ReplySources(), Control()

        def progress() -> None:
            if sys.stderr.isatty():
                ending = "\n" if sources.parts_read == sources.parts else ""
                print(f"\rRead {sources.parts_read} of {sources.parts} parts", end=ending, file=sys.stderr)

        try:
            briefed = model.call(
                lambda replier: Briefing(replier, self._index, sources, control, progress).messages(
                    turns, attached
                )
            )
        finally:
            control.stop = "interrupted"
        return [{"role": turn.role, "content": turn.content} for turn in briefed], self._named(sources)

    def _named(self, sources: ReplySources) -> list[str]:
        whole = [each for each in self._documents if each.name in sources.whole]
        lines = [
            f"{each.name}, page {section.page}" if section.page else f"{each.name}, whole"
            for each in whole
            for section in each.sections
        ]
        lines += [f"{name}, as a profile" for name in sources.profiled]
        lines += [f"{name}, read in parts" for name in sources.summarised]
        return list(dict.fromkeys([*lines, *map(place_of, sources.passages)]))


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
